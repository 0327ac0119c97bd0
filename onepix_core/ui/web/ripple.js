// Steps through the layers' pictures, and draws the curve of their sizes.
const WHOLE_RUN_MS = 8000;
export default mount((root) => new Ripple(root));

class Ripple {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.figures = [this.find(".attack"), this.find(".harmless")];
    this.find(".play").onclick = () => this.go(this.at === this.last ? 0 : this.at, !this.timer);
    this.find(".scrub").oninput = (event) => this.go(event.target.valueAsNumber, false);
    this.resizes = new ResizeObserver(() => this.data && this.drawCurve());
    this.resizes.observe(this.find(".chart"));
  }

  close() {
    clearTimeout(this.timer);
    this.resizes.disconnect();
  }

  receive(data) {
    if (this.data?.key === data.key) return;
    Object.assign(this, { data, last: data.layers.length - 1 });
    setText(this.find(".headline"), data.summary);
    this.figures.forEach((figure, side) => setText(figure.querySelector("b"), data.titles[side]));
    const curves = data.titles.map((title, side) => `${title}: ${data.layers.map(({ sizes }) => `${sizes[side].toFixed(1)}%`).join(", ")}`);
    setLabel(this.find("canvas"), `A chart of the change in each layer. ${curves.join(". ")}.`);
    this.go(prefersStill() ? this.last : 0, true);
  }

  go(at, playing) {
    clearTimeout(this.timer);
    this.at = at;
    this.timer = playing && at < this.last && setTimeout(() => this.go(at + 1, true), Math.min(900, WHOLE_RUN_MS / this.last));
    const layer = this.data.layers[at];
    this.figures.forEach((figure, side) => {
      figure.querySelector("img").src = layer.pictures[side];
      setText(figure.querySelector("figcaption"), `Changes this layer by ${layer.sizes[side].toFixed(1)}%`);
    });
    setText(this.find(".layer"), layer.name);
    setText(this.find(".play"), this.timer ? "Pause" : at === this.last ? "Replay" : "Play");
    Object.assign(this.find(".scrub"), { max: this.last, value: at, ariaValueText: layer.name });
    this.drawCurve();
  }

  drawCurve() {
    const { pen, width, height } = clearedPen(this.find("canvas"));
    const style = getComputedStyle(this.find(".chart"));
    const highest = Math.max(0.1, ...this.data.layers.flatMap((layer) => layer.sizes));
    const unit = 10 ** Math.floor(Math.log10(highest));
    const top = Math.ceil(highest / unit) * unit;
    const { font, size: letter } = smallFont(this.find(".chart"));
    const x = (layer) => mix(3.7 * letter, width - 10, layer / this.last);
    const y = (size) => mix(height - 1.8 * letter, letter, size / top);
    Object.assign(pen, { font, textAlign: "right" });
    for (const size of [0, top / 2, top]) {
      Object.assign(pen, { fillStyle: "rgb(128 128 128 / 25%)" }).fillRect(x(0), y(size), x(this.last) - x(0), 1);
      Object.assign(pen, { fillStyle: style.color }).fillText(`${Number(size.toPrecision(3))}%`, 3 * letter, y(size) + letter / 3);
    }
    pen.fillText("later layers →", width - 4, height - 4);
    Object.assign(pen, { textAlign: "left" }).fillText("image", x(0), height - 4);
    ["--rival", "--true"].forEach((name, side) => {
      const points = this.data.layers.slice(0, this.at + 1).map((layer, index) => [x(index), y(layer.sizes[side])]);
      const colour = style.getPropertyValue(name);
      Object.assign(pen, { strokeStyle: colour, fillStyle: colour, lineWidth: 2.5 }).beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.stroke();
      for (const [across, down] of points) {
        pen.beginPath();
        pen.roundRect(across - 4, down - 4, 8, 8, side ? 0 : 4);
        pen.fill();
      }
    });
  }
}
