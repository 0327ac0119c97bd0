// Several searches side by side, on one query clock, with their curves overlaid.
class Race extends Playback {
  describe() {
    const lanes = this.find(".lanes");
    const names = this.data.lanes.map(({ title }) => title).join();
    if (names === this.names) return;
    this.names = names;
    this.find(".race").dataset.lanes = this.data.lanes.length;
    lanes.replaceChildren(
      ...this.data.lanes.map(({ title, colour }, index) =>
        make(
          "figure",
          { className: "lane", style: `--colour: ${colour}` },
          make("b", { title }, make("i", {}, index + 1), title),
          make("canvas", { className: "picture", role: "img" }),
          make("figcaption"),
        ),
      ),
    );
    this.stages = [...lanes.querySelectorAll("canvas")].map((canvas, index) => new Stage(canvas, this.data.lanes[index].title));
    for (const { canvas } of this.stages) canvas.dataset.part = "picture";
  }

  draw(queries) {
    const { lanes, size, ticks } = this.data;
    const curves = lanes.map(({ frames, colour, dashed, outcome, uncharted }, index) => {
      const [moment, stage] = [momentOf(frames, queries), this.stages[index]];
      const over = Boolean(outcome) && queries >= (outcome.at ?? frames.at(-1).queries);
      stage.paint(this.image, moment.frame.edits, size);
      stage.draw(moment, over, this.wishes.marks);
      const caption = stage.canvas.nextSibling;
      setText(caption, over ? outcome.text : moment.frame.answer);
      caption.className = over ? outcome.kind : "";
      return uncharted ? [] : { trace: moment.trace("best"), colour, dash: dashed ? [7, 4] : [], tip: String(index + 1) };
    });
    const margins = lanes.flatMap(({ frames }) => frames.map(({ best }) => best));
    drawFitness(this.find(".curve"), this.look, margins, ticks.at(-1), curves.flat());
    const reached = ({ title, frames, uncharted }) => (uncharted ? [] : `${title}: ${fitnessInWords(momentOf(frames, queries).frame)}`);
    setLabel(this.find(".curve"), `A chart of fitness; above 1 is fooled. ${lanes.flatMap(reached).join("; ")}.`);
    setText(this.find(".clock"), `try ${Math.floor(queries).toLocaleString("en")} for each`);
  }
}

export default mount((root) => new Race(root));
