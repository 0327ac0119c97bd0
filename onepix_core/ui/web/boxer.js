// A photo with a box that is dragged out, or moved by keys. The box is [left, top, right, bottom] in the photo's pixels.
const SMALLEST = 4;

class Boxer {
  constructor(root) {
    const element = (this.element = root.querySelector(".boxer"));
    const place = ({ clientX, clientY }) => {
      const { left, top, width } = element.getBoundingClientRect();
      return [clientX - left, clientY - top].map((offset) => (offset * this.data.size[0]) / width);
    };
    element.onpointerdown = (event) => {
      this.start = place(event);
      element.setPointerCapture(event.pointerId);
    };
    element.onpointermove = (event) => {
      if (!this.start) return;
      const [[x, y], [toX, toY]] = [this.start, place(event)];
      this.draw([Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)]);
    };
    element.onpointerup = element.onpointercancel = element.onkeyup = () => {
      this.start = null;
      if (`${this.box}` !== `${this.data.box}`) this.send("box", this.box);
    };
    element.onkeydown = (event) => {
      const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!move) return;
      event.preventDefault();
      const { box, data: { size } } = this;
      const stride = Math.ceil(size[0] / 50);
      const room = (axis) => [event.shiftKey ? -Infinity : -box[axis], size[axis] - box[axis + 2]];
      const shift = move.map((step, axis) => Math.max(room(axis)[0], Math.min(stride * step, room(axis)[1])));
      this.draw(box.map((edge, side) => edge + (event.shiftKey && side < 2 ? 0 : shift[side % 2])));
    };
  }

  receive(data) {
    this.data = data;
    this.element.firstElementChild.src = data.image;
    this.element.style.maxWidth = `calc((100vh - 12.7rem) * ${data.size[0] / data.size[1]})`;
    this.box = data.box;
    this.draw(data.box);
  }

  draw(edges) {
    const { size } = this.data;
    const box = edges.map((edge, side) => Math.round(Math.max(0, Math.min(edge, size[side % 2]))));
    if (box[2] - box[0] >= SMALLEST && box[3] - box[1] >= SMALLEST) this.box = box;
    const [left, top, right, bottom] = this.box.map((edge, side) => (100 * edge) / size[side % 2]);
    this.element.lastElementChild.style.inset = `${top}% ${100 - right}% ${100 - bottom}% ${left}%`;
  }

  close() {}
}

export default mount((root) => new Boxer(root));
