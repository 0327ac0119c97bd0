// The weak-spot map: names the pixel under the cursor, and asks Python to apply a clicked one.
export default mount((root) => new Spots(root));

class Spots {
  constructor(root) {
    Object.assign(this, { root, find: (selector) => root.querySelector(selector) });
    const pointable = (selector) => {
      const grid = new GridImage(this.find(selector), {
        onMove: (x, y) => this.describe(grid, this.nearestTried(x, y)),
        onPick: (x, y) => this.send("apply", this.nearestTried(x, y).slice(0, 2)),
      });
      return grid;
    };
    this.map = pointable(".map");
    this.flipped = pointable(".flipped");
    this.applied = new GridImage(this.find(".applied"));
    this.find(".toggle").onclick = () => this.send("toggle", true);
  }

  close() {}

  receive(data) {
    if (this.data?.key !== data.key) setText(this.find(".hover"), "Point at a place for its worst colour.");
    this.data = data;
    setText(this.find(".summary .headline"), data.summary);
    setText(this.find(".note"), data.note);
    setText(this.find(".agreement"), data.agreement);
    setText(Object.assign(this.find(".toggle"), { hidden: !data.toggle }), data.toggle ?? "");
    const entry = ([label, positions, colour]) => make("span", { style: `--colour: ${colour}` }, `${label} ${positions}`);
    this.find(".legend").replaceChildren(...(data.legend.length ? data.legend.map(entry) : ["No tried place flips it."]));
    this.find(".ramp").style.background = data.scale;
    this.find(".closeness").hidden = data.labelOnly;
    this.find(".flip").style.background = data.flipColour;
    this.map.show(data.map, data.edits, data.size);
    this.flipped.show(data.flipped, [], data.size);
    this.applied.show(data.image, data.edits, data.size);
    this.find(".salient img").src = data.saliency;
    showAnswer(this.root, data.answer);
  }

  // Anywhere on a flip's dot means that flip.
  nearestTried(x, y) {
    const { places, columns, flipping, reach } = this.data;
    let [nearest, least] = [0, Infinity];
    for (let at = 0; at < places.length; at += 3) {
      let distance = ((places[at] % columns) - x) ** 2 + (Math.floor(places[at] / columns) - y) ** 2;
      if (flipping[places[at + 2]] && distance <= reach ** 2) distance -= reach ** 2 + 1;
      if (distance < least) [nearest, least] = [at, distance];
    }
    return [places[nearest] % columns, Math.floor(places[nearest] / columns), places[nearest + 1], places[nearest + 2]];
  }

  describe(grid, [x, y, colour, answer]) {
    const { size, colours, answers, flipping, labelOnly } = this.data;
    const worst = labelOnly && !flipping[answer] ? "" : ` in ${colours[colour]}`;
    grid.place(grid.cursor, x, y);
    setText(this.find(".hover"), `${size > 1 ? "Square at" : "Pixel"} ${x}, ${y}${worst}: ${answers[answer]}`);
  }
}
