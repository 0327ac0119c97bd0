// The weak-spot map: names the pixel under the cursor, and asks Python to apply a clicked one.
export default mount((root) => new Spots(root));

class Spots {
  constructor(root) {
    Object.assign(this, { root, find: (selector) => root.querySelector(selector) });
    const pointing = {
      onMove: (x, y) => this.describe(this.nearestTried(x, y)),
      onPick: (x, y) => this.send("apply", this.nearestTried(x, y).slice(0, 2)),
    };
    this.map = new GridImage(this.find(".map"), pointing);
    this.flipped = new GridImage(this.find(".flipped"), pointing);
    this.applied = new GridImage(this.find(".applied"));
    this.find(".toggle").onclick = () => this.send("toggle", true);
  }

  close() {}

  receive(data) {
    this.data = data;
    setText(this.find(".summary .headline"), data.summary);
    setText(this.find(".note"), data.note);
    setText(this.find(".agreement"), data.agreement);
    setText(Object.assign(this.find(".toggle"), { hidden: !data.toggle }), data.toggle ?? "");
    const entry = ([label, positions, colour]) => make("span", { style: `--colour: ${colour}` }, `${label} ${positions}`);
    this.find(".legend").replaceChildren(...(data.legend.length ? data.legend.map(entry) : ["No tried pixel flips it."]));
    this.find(".ramp").style.background = data.scale;
    this.find(".flip").style.background = data.flipColour;
    this.map.show(data.map, data.edits);
    this.flipped.show(data.flipped);
    this.applied.show(data.image, data.edits);
    this.find(".salient img").src = data.saliency;
    showAnswer(this.root, data.answer);
  }

  nearestTried(x, y) {
    const [{ places }, width] = [this.data, this.map.image.naturalWidth];
    let [nearest, least] = [0, Infinity];
    for (let at = 0; at < places.length; at += 3) {
      const distance = ((places[at] % width) - x) ** 2 + (Math.floor(places[at] / width) - y) ** 2;
      if (distance < least) [nearest, least] = [at, distance];
    }
    return [places[nearest] % width, Math.floor(places[nearest] / width), places[nearest + 1], places[nearest + 2]];
  }

  describe([x, y, colour, answer]) {
    setText(this.find(".hover"), `Pixel ${x}, ${y} in ${this.data.colours[colour]}: ${this.data.answers[answer]}`);
  }
}
