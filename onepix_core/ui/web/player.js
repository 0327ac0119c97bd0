// One search: its picture, its fitness curve, the model's answers and the edits close up.
const LENSES = 3;

class Player extends Playback {
  constructor(root) {
    super(root);
    this.stage = new Stage(this.find(".picture"));
    this.find(".offer").onclick = () => this.send("stronger", true);
    Object.assign(this.find(".compare"), { hidden: false }).onclick = () => {
      this.head.comparison = this.head.comparison ? null : { marks: false };
      this.seek(this.end, true);
    };
    this.resizes.observe(this.find(".pair"));
  }

  describe() {
    const { photo, credit, targeted } = this.data;
    this.find(".photo").hidden = !photo;
    if (photo) this.find(".photo img").src = photo;
    setText(this.find(".credit"), credit);
    this.describeUpload(this.data.upload);
    const ratio = targeted
      ? "the target’s confidence ÷ the best other class’s"
      : "the best wrong class’s confidence ÷ the true class’s";
    const spare = this.data.robust ? ", averaged over handled copies and less a margin for safety" : "";
    setText(this.find("details p"), `Fitness = ${ratio}${spare}. Above 1, the attack has succeeded. The axis is logarithmic.`);
  }

  // A robust attack ends on the photo itself, and on what the model made of each handled copy.
  describeUpload(upload) {
    if (!upload) return;
    const picture = ({ uri, alt, blocky }) => make("img", { src: uri, alt, className: blocky ? "blocky" : "" });
    const caption = ({ words, wrong }) => make("figcaption", { className: wrong ? "wrong" : "", title: words }, words);
    this.find(".photos").replaceChildren(...upload.photos.map((each) => make("figure", {}, caption(each), picture(each))));
    setText(this.find(".survived"), upload.summary);
    const copy = (each) => make("li", { className: each.wrong ? "wrong" : "", title: `${each.how}: ${each.words}` }, picture(each), make("b", {}, each.words), make("small", {}, each.how));
    this.find(".copies").replaceChildren(...upload.copies.map(copy));
  }

  draw(queries) {
    const { frames, size } = this.data;
    const moment = momentOf(frames, queries);
    const { frame, next, trace, eased } = moment;
    if (this.stage.paint(this.image, frame.edits, size)) {
      this.find(".lenses").replaceChildren(...frame.edits.slice(0, LENSES).map((edit) => this.lens(edit)));
    }
    this.stage.draw(moment, this.ended, this.wishes.marks);
    this.drawPair([momentOf(frames, 0), moment]);
    this.find(".sent").hidden = !(this.ended && this.data.upload) || Boolean(this.head.comparison);
    const counting = Boolean(this.data.fewest && frame.needed);
    const [best, mean] = ["--rival", "--other"].map(this.look.colour);
    const curves = counting
      ? [{ trace: neededTrace(frames, queries), colour: best, tip: "" }]
      : [{ trace: trace("mean"), colour: mean, lineWidth: 2, dash: [2, 3] }, { trace: trace("best"), colour: best, tip: "" }];
    const values = counting ? neededLogs(frames) : frames.flatMap((each) => [each.best, each.mean]);
    this.find(".chart").classList.toggle("counting", counting);
    showCurve(this.find(".chart"), counting || !this.data.labelOnly);
    drawCurves(this.find(".curve"), this.look, values, frames.at(-1).queries, curves, counting);
    drawBars(this.find(".bars"), frame.bars, next.bars, eased);
    this.drawWords(frame, counting);
  }

  // Before and after, each under its answer.
  drawPair(moments) {
    const [pair, open] = [this.find(".pair"), Boolean(this.head.comparison)];
    pair.hidden = !open;
    this.find(".compare").ariaPressed = open;
    if (!open) return;
    this.halves ??= ["Before", "After"].map((title) => {
      const canvas = make("canvas", { role: "img" });
      pair.append(make("figure", {}, make("figcaption"), canvas));
      return new Stage(canvas, title);
    });
    this.halves.forEach((stage, side) => {
      const { edits, bars, rejected } = moments[side].frame;
      stage.paint(this.image, edits, this.data.size);
      stage.draw(moments[side], true, this.wishes.marks);
      const top = bars.reduce((best, bar) => (bar.now > best.now ? bar : best));
      const caption = stage.canvas.previousSibling;
      setText(caption, `${stage.title}: ${rejected ? "flagged" : top.said}`);
      caption.className = rejected || top.role === "true" ? "" : "wrong";
    });
  }

  lens([x, y, r, g, b]) {
    const canvas = make("canvas", { role: "img", title: `The edit magnified; its colour is ${r}, ${g}, ${b}` });
    magnify(canvas, this.stage.edited, x, y, this.data.size);
    return make("figure", {}, canvas, make("figcaption", {}, `Edit at ${x}, ${y}`));
  }

  drawWords(frame, counting) {
    const offer = this.ended && this.data.verdict.offer;
    setText(Object.assign(this.find(".offer"), { hidden: !offer }), offer || "");
    const legend = frame.heat ? "Dots: tries. Ring: the best. Glow: touchy places." : "Dots: tries. Ring: the best so far.";
    const seen = `What the model really sees: ${this.image.width}×${this.image.height} pixels`;
    setText(this.find(".stage figcaption"), frame.queries && !this.ended && this.wishes.marks ? legend : seen);
    const { seconds } = this.ended ? this.data.verdict : frame;
    setText(this.find(".clock"), `try ${frame.queries.toLocaleString("en")} · real time ${seconds.toFixed(2)} s`);
    const start = Math.exp(this.data.frames[0].best).toPrecision(2);
    const fitness = `A chart. Fitness goes from ${start} to ${fitnessInWords(frame)}; above 1 is fooled.`;
    setLabel(this.find(".curve"), counting ? `A chart of the edits needed: ${neededInWords(frame)}.` : fitness);
    const unit = this.data.unit + (frame.needed > 1 ? "s" : "");
    setText(this.find(".needed b"), counting ? `${frame.needed.toLocaleString("en")} ${unit}` : "");
  }
}

export default mount((root) => new Player(root));
