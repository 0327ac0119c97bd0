// Plays searches at a watchable pace, as their frames arrive. It only draws: Python works out the rest.
const SLOWEST_TICKS_A_SECOND = 3;
const LONGEST_REPLAY_SECONDS = 7;
const NAMED_EDITS = 3;
// Outlives the element, which Streamlit may remount, so that playback goes on from where it was.
const playheads = (globalThis.onepixPlayheads ??= new Map());
const wishes = (globalThis.onepixWishes ??= { marks: true });

// The clock and its controls. It steps through data.ticks, which count queries; a subclass draws each moment.
class Playback {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.find(".play").onclick = () => {
      const replay = this.ended;
      this.seek(replay ? 0 : this.head.position, replay || !this.head.playing);
    };
    this.find(".back").onclick = () => this.seek(Math.ceil(this.head.position) - 1, false);
    this.find(".step").onclick = () => this.seek(Math.floor(this.head.position) + 1, false);
    this.find(".scrub").oninput = (event) => this.seek(event.target.valueAsNumber, false);
    this.find(".stop").onclick = () => {
      if (this.data.status === "searching") this.send("stop", true);
      this.seek(this.end, true);
      this.head.skip = true;
    };
    this.find(".marks").onchange = (event) => {
      this.wishes.marks = event.target.checked;
      this.redraw();
    };
    this.resizes = new ResizeObserver(() => this.redraw());
    this.resizes.observe(this.find(".curve"));
  }

  close() {
    cancelAnimationFrame(this.request);
    this.resizes.disconnect();
    document.body.classList.remove("without-marks", "old-result");
  }

  async receive(data) {
    this.latest = data;
    let image = this.image;
    if (image?.src !== data.image) {
      image = make("img", { src: data.image });
      await image.decode(); // until then the old picture stays, so that nothing goes blank
      if (this.latest !== data) return;
    }
    const fresh = !playheads.has(data.key);
    if (fresh) playheads.set(data.key, { position: 0, queries: 0, playing: true, skip: prefersStill() });
    if (playheads.size > 20) playheads.delete(playheads.keys().next().value);
    Object.assign(this, { data, image, head: playheads.get(data.key) });
    if (this.head.skip) this.head.position = this.end;
    else if (data.ticks[this.index] !== this.head.queries) {
      this.head.position = data.ticks.findLastIndex((queries) => queries <= this.head.queries); // thinned
    }
    const style = getComputedStyle(this.find(".curve"));
    this.look = { text: style.color, ...smallFont(this.find(".curve")), colour: (name) => style.getPropertyValue(name) };
    this.describe();
    if (fresh && data.asked) this.bringIntoView();
    this.redraw();
  }

  // On a phone the picture lies below the button that starts it.
  bringIntoView() {
    if (this.find(".picture").getBoundingClientRect().top < 0.7 * innerHeight) return;
    this.find(".banner").scrollIntoView({ behavior: prefersStill() ? "instant" : "smooth" });
  }

  // A finished run has one position past its last tick: the bare result, with its verdict.
  get end() { return this.data.ticks.length - (this.data.verdict ? 0 : 1); }
  get ended() { return Boolean(this.data.verdict) && this.head.position >= this.end; }
  get index() { return Math.min(Math.floor(this.head.position), this.data.ticks.length - 1); }
  // Before and after has a switch of its own, which starts off.
  get wishes() { return this.head.comparison ?? wishes; }

  seek(position, playing) {
    Object.assign(this.head, { position: Math.max(0, Math.min(position, this.end)), playing, skip: false });
    this.redraw();
  }

  redraw() {
    cancelAnimationFrame(this.request);
    if (!this.data) return;
    const { data: { ticks }, index } = this;
    this.head.queries = ticks[index];
    this.draw(mix(ticks[index], ticks[index + 1] ?? ticks[index], Math.min(1, this.head.position - index)));
    this.drawControls();
    if (!this.head.playing || this.head.position >= this.end) return;
    const drawnAt = performance.now();
    this.request = requestAnimationFrame(() => {
      const pace = Math.max(SLOWEST_TICKS_A_SECOND, this.end / LONGEST_REPLAY_SECONDS) * this.find(".speed").value;
      const seconds = Math.min(0.1, (performance.now() - drawnAt) / 1000);
      this.head.position = Math.min(this.end, this.head.position + pace * seconds);
      this.redraw();
    });
  }

  drawControls() {
    const verdict = this.ended ? this.data.verdict : null;
    const headline = this.find(".headline");
    setText(headline, verdict?.text ?? this.data.headline);
    setText(this.find(".note"), verdict?.note ?? this.data.note);
    if (verdict) headline.dataset.verdict = verdict.outcome;
    else delete headline.dataset.verdict;
    setText(this.find(".about"), this.data.about ?? "");
    setText(this.find(".stale"), this.data.stale ?? "");
    this.find(".banner").toggleAttribute("data-stale", Boolean(this.data.stale));

    this.find(".marks").checked = this.wishes.marks;
    // The saliency maps elsewhere on the page follow these.
    document.body.classList.toggle("without-marks", !this.wishes.marks);
    document.body.classList.toggle("old-result", Boolean(this.data.stale));

    const idle = this.data.status === "preview";
    for (const control of [...this.find(".transport").children, this.find(".compare")]) control.disabled = idle;
    this.find(".stop").disabled = idle || this.ended;
    setText(this.find(".play"), this.ended ? "Replay" : this.head.playing && !idle ? "Pause" : "Play");
    Object.assign(this.find(".scrub"), { max: this.end, value: Math.floor(this.head.position) });
  }
}

// A label has no fitness, so until there are edits to count, words take the curve's place.
function showCurve(chart, shown) {
  chart.querySelector(".curve").style.visibility = chart.querySelector("figcaption").style.visibility = shown ? "" : "hidden";
  chart.querySelector(".no-curve").hidden = shown;
}

const neededInWords = ({ needed, queries }) => `${needed ?? "no success"} after ${queries} tries`;
const fitnessInWords = ({ best, queries }) => `${Math.exp(best).toPrecision(2)} after ${queries} tries (${best > 0 ? "" : "not "}fooled)`;

// Where one search is after this many queries: between `frame` and `next`.
function momentOf(frames, queries) {
  const index = frames.findLastIndex((frame) => frame.queries <= queries);
  const [frame, next] = [frames[index], frames[index + 1] ?? frames[index]];
  const share = (queries - frame.queries) / (next.queries - frame.queries || Infinity);
  const trace = (key) => [
    ...frames.slice(0, index + 1).map((past) => [past.queries, past[key]]),
    [mix(frame.queries, next.queries, share), mix(frame[key], next[key], share)],
  ];
  return { frame, next, trace, eased: share * share * (3 - 2 * share) };
}

// The image with the best edits. Its marks are their rings and, while the search goes on, its population and its glow.
class Stage {
  constructor(canvas, title = "The image as the model sees it") {
    Object.assign(this, { canvas, title, edited: make("canvas"), heats: new WeakMap() });
  }

  // Returns whether the picture has changed.
  paint(image, edits, size) {
    const painted = `${size} ${edits}`;
    if (painted === this.painted && image === this.image) return false;
    Object.assign(this, { painted, image, size });
    const pen = Object.assign(this.edited, { width: image.width, height: image.height }).getContext("2d");
    pen.drawImage(image, 0, 0);
    for (const edit of edits) Object.assign(pen, { fillStyle: rgb(edit) }).fillRect(edit[0], edit[1], size, size);
    const places = edits.slice(0, NAMED_EDITS).map(([x, y]) => `${x}, ${y}`).join("; ");
    const changes = edits.length ? `with ${edits.length} edit${edits.length > 1 ? "s" : ""}, ${edits.length > NAMED_EDITS ? "the first " : ""}at ${places}` : "untouched";
    setLabel(this.canvas, `${this.title}, ${changes}`);
    return true;
  }

  draw({ frame, next, eased }, over, marks) {
    const { pen, width } = clearedPen(this.canvas);
    const { size, image } = this;
    const zoom = width / Math.max(image.width, image.height);
    const box = [0, 0, image.width * zoom, image.height * zoom];
    const circle = (x, y, radius) => {
      pen.beginPath();
      pen.arc((x + size / 2) * zoom, (y + size / 2) * zoom, radius, 0, 2 * Math.PI);
    };
    const outline = (colour, lineWidth) => Object.assign(pen, { strokeStyle: colour, lineWidth }).stroke();
    pen.imageSmoothingEnabled = false;
    pen.drawImage(this.edited, ...box);
    if (!marks) return;
    if (!over) {
      if (frame.heat) Object.assign(pen, { imageSmoothingEnabled: true }).drawImage(this.glow(frame), ...box);
      const [dots, radius] = [frame.dots.length ? frame.dots : next.dots, Math.min(5, width / 70)];
      dots.forEach((dot, row) => {
        const goal = next.dots[row] ?? dot;
        circle(mix(dot[0], goal[0], eased), mix(dot[1], goal[1], eased), frame.dots.length ? radius : radius * eased);
        Object.assign(pen, { fillStyle: rgb(eased < 0.5 ? dot : goal) }).fill();
        outline("rgb(0 0 0 / 70%)", 1);
      });
    }
    const unit = (ringScale(frame.edits.length) * Math.max(width, 300)) / 400;
    for (const edit of frame.edits) {
      pen.fillStyle = rgb(edit);
      if (!over) pen.fillRect(edit[0] * zoom, edit[1] * zoom, size * zoom, size * zoom);
      circle(edit[0], edit[1], size * zoom * 0.71 + 9 * unit);
      outline("#000", 5 * unit);
      outline("#fff", 2.8 * unit);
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
}

// The edits needed so far, as logarithms. The count falls in steps, and has no value before the first success.
function neededTrace(frames, queries) {
  const past = frames.filter((frame) => frame.needed && frame.queries <= queries);
  return past.flatMap((frame, index) => [frame.queries, past[index + 1]?.queries ?? Math.min(queries, frames.at(-1).queries)].map((at) => [at, Math.log(frame.needed)]));
}
const neededLogs = (frames) => frames.flatMap(({ needed }) => (needed ? Math.log(needed) : []));

// Fitness, or with `counts` the edits needed, on a log axis. `margins` are the logarithms of all that will be drawn,
// so that the axis stays put during playback.
function drawCurves(canvas, look, margins, tries, curves, counts = false) {
  const { pen, width, height } = clearedPen(canvas);
  const [left, right, top, bottom] = [3.8 * look.size, width - look.size, look.size, height - 1.7 * look.size];
  const decades = margins.map((margin) => margin / Math.LN10);
  const [low, high] = [Math.floor(Math.min(counts ? 0 : -1, ...decades)), Math.ceil(Math.max(1, ...decades))];
  const x = (queries) => mix(left, right, queries / (tries || 1));
  const y = (margin) => mix(bottom, top, (margin / Math.LN10 - low) / (high - low));
  const line = (points, colour, lineWidth, dash = []) => {
    pen.beginPath();
    for (const point of points) pen.lineTo(...point);
    pen.setLineDash(dash);
    Object.assign(pen, { strokeStyle: colour, lineWidth, lineJoin: "round" }).stroke();
  };
  const write = (text, textAlign, across, down, fillStyle = look.text) =>
    Object.assign(pen, { font: look.font, fillStyle, textAlign }).fillText(text, across, down);

  const stride = Math.ceil((high - low) / Math.max(2, Math.min(6, (bottom - top) / (1.3 * look.size))));
  for (let decade = Math.ceil(low / stride) * stride; decade <= high; decade += stride) {
    const level = y(decade * Math.LN10);
    const faint = decade || counts;
    line([[left, level], [right, level]], faint ? "rgb(128 128 128 / 20%)" : look.text, 1, faint ? [] : [6, 4]);
    write(Math.abs(decade) < 4 ? String(Number(`1e${decade}`)) : `1e${decade}`, "right", left - 6, level + look.size / 3);
  }
  if (!counts) write(width > 34 * look.size ? "fooled above this line" : "fooled ↑", "left", left + 4, y(0) - 5);
  write("0", "left", left, height - 4);
  write(tries ? `${tries.toLocaleString("en")} tries` : "tries", "right", right, height - 4);

  for (const { trace, colour, lineWidth = 3, dash, tip } of curves) {
    const points = trace.map(([queries, margin]) => [x(queries), y(margin)]);
    line(points, colour, lineWidth, dash);
    if (tip === undefined || !points.length) continue;
    const [across, down] = points.at(-1);
    pen.beginPath();
    pen.arc(across, down, look.size * (tip ? 0.67 : 0.38), 0, 2 * Math.PI);
    Object.assign(pen, { fillStyle: colour }).fill();
    write(tip, "center", across, down + look.size / 3, "#fff");
  }
}
