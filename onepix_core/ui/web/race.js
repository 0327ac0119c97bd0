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
    const counting = Boolean(this.data.fewest) && lanes.some(({ frames }) => momentOf(frames, queries).frame.needed);
    const curves = lanes.map(({ frames, colour, dashed, outcome, uncharted }, index) => {
      const [moment, stage] = [momentOf(frames, queries), this.stages[index]];
      const over = Boolean(outcome) && queries >= (outcome.at ?? frames.at(-1).queries);
      stage.paint(this.image, moment.frame.edits, size);
      stage.draw(moment, over, this.wishes.marks);
      const caption = stage.canvas.nextSibling;
      const { needed, answer } = moment.frame;
      setText(caption, over ? outcome.text : counting && needed ? `Fooled with ${needed} so far: ${answer}` : answer);
      caption.className = over ? outcome.kind : "";
      return uncharted ? [] : { trace: counting ? neededTrace(frames, queries) : moment.trace("best"), colour, dash: dashed ? [7, 4] : [], tip: String(index + 1) };
    });
    const margins = lanes.flatMap(({ frames }) => (counting ? neededLogs(frames) : frames.map(({ best }) => best)));
    showCurve(this.find(".chart"), counting || !this.data.labelOnly);
    drawCurves(this.find(".curve"), this.look, margins, ticks.at(-1), curves.flat(), counting);
    setText(this.find(".chart b"), counting ? "Edits needed" : "How close to fooled");
    setText(this.find(".chart span"), counting ? "each search’s fewest so far" : "each search’s best fitness so far");
    const reached = ({ title, frames, uncharted }) => (uncharted ? [] : `${title}: ${(counting ? neededInWords : fitnessInWords)(momentOf(frames, queries).frame)}`);
    setLabel(this.find(".curve"), `A chart of ${counting ? "the edits needed" : "fitness; above 1 is fooled"}. ${lanes.flatMap(reached).join("; ")}.`);
    setText(this.find(".clock"), `try ${Math.floor(queries).toLocaleString("en")} for each`);
  }
}

export default mount((root) => new Race(root));
