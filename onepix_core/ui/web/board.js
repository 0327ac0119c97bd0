// Paint by hand. Actions go to Python, which holds the edits and sends back the picture and the answer.
export default mount((root) => new Board(root));

class Board {
  constructor(root) {
    Object.assign(this, { root, find: (selector) => root.querySelector(selector), pending: [] });
    const typed = () => [this.find(".x").valueAsNumber, this.find(".y").valueAsNumber];
    this.grid = new GridImage(this.find(".grid-image"), {
      onMove: () => this.showLens(),
      onPick: (x, y) => (this.erasing ? this.clear(x, y) : this.set(x, y)),
    });
    this.grid.element.oncontextmenu = (event) => {
      event.preventDefault();
      this.clear(this.grid.x, this.grid.y);
    };
    this.grid.element.onkeydown = ({ key, ctrlKey, metaKey }) => {
      if (key === "Delete" || key === "Backspace") this.clear(this.grid.x, this.grid.y);
      if (key === "z" && (ctrlKey || metaKey)) this.act({ kind: "undo" });
    };
    this.find("form").onsubmit = (event) => {
      event.preventDefault();
      this.grid.moveTo(...typed());
      this.set(...typed());
    };
    this.find(".clear").onclick = () => this.clear(...typed());
    this.find(".eraser").onclick = () => this.useTool(!this.erasing);
    this.find(".colour").oninput = () => this.useTool(false);
    this.find(".level").oninput = ({ target }) => this.useColour(`#${target.valueAsNumber.toString(16).padStart(2, "0").repeat(3)}`);
    for (const kind of ["undo", "reset", "borrow"]) this.find(`.${kind}`).onclick = () => this.act({ kind });
  }

  close() {}

  async receive(data) {
    const first = this.data?.key !== data.key;
    this.data = data;
    this.pending = first ? [] : this.pending.filter(({ number }) => number > data.done);
    if (first) this.find(".swatches").replaceChildren(...Object.entries(data.swatches).map((entry) => this.swatch(...entry)));
    [this.find(".any-colour").hidden, this.find(".any-grey").hidden] = [data.grey, !data.grey];
    if (first && data.grey) this.find(".level").dispatchEvent(new Event("input"));
    this.useTool(this.erasing);
    showAnswer(this.root, data);
    setText(this.find(".note"), data.note);
    this.find(".undo").disabled = !data.canUndo;
    const disabled = data.size !== data.attackSize;
    Object.assign(this.find(".borrow"), { disabled, title: disabled ? `They need a brush size of ${data.attackSize}.` : "" });
    await this.grid.show(data.image, data.edits, data.size);
    const { naturalWidth, naturalHeight } = this.grid.image;
    [this.find(".x").max, this.find(".y").max] = [naturalWidth - 1, naturalHeight - 1];
    if (first) this.grid.moveTo(naturalWidth >> 1, naturalHeight >> 1);
    this.showLens();
  }

  swatch(name, value) {
    const onclick = () => this.useColour(value);
    return make("button", { title: name, ariaLabel: name, value, onclick, style: `background: ${value}` });
  }

  useColour(value) {
    this.find(".colour").value = value;
    this.find(".level").value = parseInt(value.slice(1, 3), 16);
    this.useTool(false);
  }

  useTool(erasing) {
    this.erasing = Boolean(erasing);
    this.find(".eraser").ariaPressed = this.erasing;
    for (const swatch of this.find(".swatches").children) {
      swatch.ariaPressed = !this.erasing && swatch.value === this.find(".colour").value;
    }
  }

  showLens() {
    // As in Python, a square that would stick out is moved inside.
    const { image, cursor, size } = this.grid;
    const [x, y] = [Math.min(this.grid.x, image.naturalWidth - size), Math.min(this.grid.y, image.naturalHeight - size)];
    this.grid.place(cursor, x, y);
    magnify(this.find(".lens"), image, x, y, size);
    setText(this.find(".where"), `Around ${x}, ${y}`);
  }

  set(x, y) {
    const colour = this.find(".colour").value.match(/\w\w/g).map((digits) => parseInt(digits, 16));
    this.act({ kind: "set", x, y, colour });
  }

  clear(x, y) {
    this.act({ kind: "clear", x, y });
  }

  act(action) {
    this.pending.push({ ...action, number: (this.pending.at(-1)?.number ?? this.data.done) + 1 });
    this.send("actions", [...this.pending]);
  }
}
