// Plays the frames of a search at a watchable pace, as they arrive. It only draws: ui/player.py works out the rest.
const SLOWEST_FRAMES_A_SECOND = 3;
const LONGEST_REPLAY_SECONDS = 7;
const LENSES = 3;
// Outlives the element, which Streamlit may remount, so that playback goes on from where it was.
const playheads = (globalThis.onepixPlayheads ??= new Map());

export default mount((root) => new Player(root));

class Player {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.edited = make("canvas");
    this.heats = new WeakMap();
    this.find(".play").onclick = () => {
      const replay = this.ended;
      this.seek(replay ? 0 : this.head.position, replay || !this.head.playing);
    };
    this.find(".back").onclick = () => this.seek(Math.ceil(this.head.position) - 1, false);
    this.find(".step").onclick = () => this.seek(Math.floor(this.head.position) + 1, false);
    this.find(".scrub").oninput = (event) => this.seek(event.target.valueAsNumber, false);
    this.find(".offer").onclick = () => this.send("stronger", true);
    this.find(".stop").onclick = () => {
      if (this.data.status === "searching") this.send("stop", true);
      this.seek(this.end, true);
      this.head.skip = true;
    };
    this.resizes = new ResizeObserver(() => this.redraw());
    this.resizes.observe(this.find(".player"));
  }

  close() {
    cancelAnimationFrame(this.request);
    this.resizes.disconnect();
  }

  async receive(data) {
    this.latest = data;
    let image = this.image;
    if (image?.src !== data.image) {
      image = make("img", { src: data.image });
      await image.decode(); // until then the old picture stays, so that nothing goes blank
      if (this.latest !== data) return;
    }
    if (!playheads.has(data.key)) playheads.set(data.key, { position: 0, queries: 0, playing: true, skip: prefersStill() });
    if (playheads.size > 20) playheads.delete(playheads.keys().next().value);
    Object.assign(this, { data, image, head: playheads.get(data.key) });
    const at = Math.floor(this.head.position);
    if (this.head.skip) this.head.position = this.end;
    else if (data.frames[Math.min(at, data.frames.length - 1)].queries !== this.head.queries) {
      this.head.position = data.frames.findLastIndex((frame) => frame.queries <= this.head.queries); // thinned
    }
    const style = getComputedStyle(this.find(".player"));
    this.colours = { text: style.color, rival: style.getPropertyValue("--rival"), other: style.getPropertyValue("--other") };
    this.font = `12px ${style.fontFamily}`;
    this.describe();
    this.redraw();
  }

  // A finished run has one position past its last frame: the bare result, with its verdict.
  get end() { return this.data.frames.length - (this.data.verdict ? 0 : 1); }
  get ended() { return Boolean(this.data.verdict) && this.head.position >= this.end; }

  seek(position, playing) {
    Object.assign(this.head, { position: Math.max(0, Math.min(position, this.end)), playing, skip: false });
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.request);
    if (!this.data) return;
    this.draw();
    if (!this.head.playing || this.head.position >= this.end) return;
    const drawnAt = performance.now();
    this.request = requestAnimationFrame(() => {
      const pace = Math.max(SLOWEST_FRAMES_A_SECOND, this.end / LONGEST_REPLAY_SECONDS) * this.find(".speed").value;
      const seconds = Math.min(0.1, (performance.now() - drawnAt) / 1000);
      this.head.position = Math.min(this.end, this.head.position + pace * seconds);
      this.redraw();
    });
  }

  describe() {
    const { photo, credit, targeted } = this.data;
    this.find(".photo").hidden = !photo;
    if (photo) this.find(".photo img").src = photo;
    setText(this.find(".credit"), credit);
    const ratio = targeted
      ? "the target’s confidence ÷ the best other class’s"
      : "the best wrong class’s confidence ÷ the true class’s";
    setText(this.find("details p"), `Fitness = ${ratio}. Above 1, the attack has succeeded. The axis is logarithmic.`);
  }

  draw() {
    const { frames } = this.data;
    const index = Math.min(Math.floor(this.head.position), frames.length - 1);
    const [frame, next] = [frames[index], frames[index + 1] ?? frames[index]];
    const share = Math.min(1, this.head.position - index);
    const eased = share * share * (3 - 2 * share);
    this.head.queries = frame.queries;
    this.paintEdits(frame);
    this.drawPicture(frame, next, eased);
    this.drawCurve(index, next, share);
    drawBars(this.find(".bars"), frame.bars, next.bars, eased);
    this.drawWords(frame);
  }

  paintEdits(frame) {
    const painted = `${this.data.key} ${this.image.src.length} ${frame.edits}`;
    if (painted === this.painted && this.image === this.paintedImage) return;
    Object.assign(this, { painted, paintedImage: this.image });
    Object.assign(this.edited, { width: this.image.width, height: this.image.height });
    const pen = this.edited.getContext("2d");
    pen.drawImage(this.image, 0, 0);
    for (const edit of frame.edits) {
      pen.fillStyle = rgb(edit);
      pen.fillRect(edit[0], edit[1], this.data.size, this.data.size);
    }
    this.find(".lenses").replaceChildren(...frame.edits.slice(0, LENSES).map((edit) => this.lens(edit)));
  }

  lens([x, y, r, g, b]) {
    const canvas = make("canvas", { title: `Colour ${r}, ${g}, ${b}` });
    magnify(canvas, this.edited, x, y, this.data.size);
    return make("figure", {}, canvas, make("figcaption", {}, `Edit at ${x}, ${y}`));
  }

  drawPicture(frame, next, share) {
    const { pen, width } = clearedPen(this.find(".picture"));
    const { size } = this.data;
    const zoom = width / Math.max(this.image.width, this.image.height);
    const box = [0, 0, this.image.width * zoom, this.image.height * zoom];
    const circle = (x, y, radius) => {
      pen.beginPath();
      pen.arc((x + size / 2) * zoom, (y + size / 2) * zoom, radius, 0, 2 * Math.PI);
    };
    const outline = (colour, lineWidth) => Object.assign(pen, { strokeStyle: colour, lineWidth }).stroke();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.edited, ...box);
    if (!this.ended) {
      if (frame.heat) {
        pen.imageSmoothingEnabled = true;
        pen.drawImage(this.glow(frame), ...box);
      }
      const dots = frame.dots.length ? frame.dots : next.dots;
      dots.forEach((dot, row) => {
        const goal = next.dots[row] ?? dot;
        circle(mix(dot[0], goal[0], share), mix(dot[1], goal[1], share), frame.dots.length ? 5 : 5 * share);
        pen.fillStyle = rgb(share < 0.5 ? dot : goal);
        pen.fill();
        outline("rgb(0 0 0 / 70%)", 1);
      });
    }
    for (const edit of frame.edits) {
      pen.fillStyle = rgb(edit);
      if (!this.ended) pen.fillRect(edit[0] * zoom, edit[1] * zoom, size * zoom, size * zoom);
      circle(edit[0], edit[1], size * zoom * 0.71 + 8);
      outline("#000", 4.5);
      outline("#fff", 2.5);
    }
  }

  glow(frame) {
    if (!this.heats.has(frame)) {
      const levels = atob(frame.heat);
      const side = Math.sqrt(levels.length);
      const picture = new ImageData(side, side);
      for (let cell = 0; cell < levels.length; cell++) {
        picture.data.set([255, 205, 40, 170 * (levels.charCodeAt(cell) / 255) ** 2], 4 * cell);
      }
      const canvas = make("canvas", { width: side, height: side });
      canvas.getContext("2d").putImageData(picture, 0, 0);
      this.heats.set(frame, canvas);
    }
    return this.heats.get(frame);
  }

  drawCurve(index, next, share) {
    const { pen, width, height } = clearedPen(this.find(".curve"));
    const { frames } = this.data;
    const [left, right, top, bottom] = [46, width - 10, 10, height - 20];
    const decades = frames.flatMap((frame) => [frame.best / Math.LN10, frame.mean / Math.LN10]);
    const [low, high] = [Math.floor(Math.min(-1, ...decades)), Math.ceil(Math.max(1, ...decades))];
    const tries = frames.at(-1).queries;
    const x = (queries) => mix(left, right, queries / (tries || 1));
    const y = (margin) => mix(bottom, top, (margin / Math.LN10 - low) / (high - low));
    const line = (points, colour, lineWidth, dash = []) => {
      pen.beginPath();
      for (const point of points) pen.lineTo(...point);
      pen.setLineDash(dash);
      Object.assign(pen, { strokeStyle: colour, lineWidth, lineJoin: "round" }).stroke();
    };
    const write = (text, textAlign, ...place) =>
      Object.assign(pen, { font: this.font, fillStyle: this.colours.text, textAlign }).fillText(text, ...place);

    const stride = Math.ceil((high - low) / 6);
    for (let decade = Math.ceil(low / stride) * stride; decade <= high; decade += stride) {
      const level = y(decade * Math.LN10);
      line([[left, level], [right, level]], decade ? "rgb(128 128 128 / 20%)" : this.colours.text, 1, decade ? [] : [6, 4]);
      write(Math.abs(decade) < 4 ? String(Number(`1e${decade}`)) : `1e${decade}`, "right", left - 6, level + 4);
    }
    write("fooled above this line", "left", left + 4, y(0) - 5);
    write("0", "left", left, height - 4);
    write(tries ? `${tries.toLocaleString("en")} tries` : "tries", "right", right, height - 4);

    const frame = frames[index];
    const trace = (key) => [
      ...frames.slice(0, index + 1).map((past) => [x(past.queries), y(past[key])]),
      [x(mix(frame.queries, next.queries, share)), y(mix(frame[key], next[key], share))],
    ];
    line(trace("mean"), this.colours.other, 2, [2, 3]);
    const best = trace("best");
    line(best, this.colours.rival, 3);
    pen.beginPath();
    pen.arc(...best.at(-1), 4.5, 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: this.colours.rival }).fill();
    pen.canvas.ariaLabel = `Fitness curve: ${Math.exp(frame.best).toPrecision(2)} after ${frame.queries} tries; above 1 is fooled`;
  }

  drawWords(frame) {
    const verdict = this.ended ? this.data.verdict : null;
    const headline = this.find(".headline");
    setText(headline, verdict?.text ?? this.data.headline);
    setText(this.find(".note"), verdict?.note ?? this.data.note);
    if (verdict) headline.dataset.verdict = verdict.outcome;
    else delete headline.dataset.verdict;
    this.find(".offer").hidden = !verdict?.offer;
    setText(this.find(".offer"), verdict?.offer ?? "");

    const legend = frame.heat ? "Dots: tries. Ring: the best. Glow: where the model seems touchy." : "Dots: tries. Ring: the best so far.";
    const seen = `What the model really sees: ${this.image.width}×${this.image.height} pixels`;
    setText(this.find(".stage figcaption"), frame.queries && !verdict ? legend : seen);

    const idle = this.data.status === "preview";
    for (const control of this.find(".transport").children) control.disabled = idle;
    this.find(".stop").disabled = idle || this.ended;
    setText(this.find(".play"), this.ended ? "Replay" : this.head.playing && !idle ? "Pause" : "Play");
    Object.assign(this.find(".scrub"), { max: this.end, value: Math.floor(this.head.position) });
    setText(this.find(".clock"), `try ${frame.queries.toLocaleString("en")} · real time ${frame.seconds.toFixed(2)} s`);
  }
}
