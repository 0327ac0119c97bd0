// Put in front of each component's own script.
const mix = (from, to, share) => from + (to - from) * share;
const rgb = ([, , r, g, b]) => `rgb(${r} ${g} ${b})`;
const setText = (element, text) => element.textContent !== text && (element.textContent = text);
const setLabel = (element, label) => element.ariaLabel !== label && (element.ariaLabel = label);
const make = (tag, properties = {}, ...children) => {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
};

// The more rings there are, the smaller each is, as in reporting/marks.py.
const ringScale = (count) => Math.max(1, count) ** -0.3;
const prefersStill = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

// Streamlit calls a component's function on each change of data. This keeps one view an element.
// Calls that waited for this script to load come in any order, and Streamlit cleans up at once after each that is out
// of date. So data is drawn a moment later, unless it has been cleaned up by then.
function mount(create) {
  const views = new WeakMap();
  return ({ data: [data], parentElement, setTriggerValue }) => {
    const drawing = setTimeout(() => {
      if (!views.has(parentElement)) views.set(parentElement, create(parentElement));
      Object.assign(views.get(parentElement), { send: setTriggerValue }).receive(data);
    });
    return () => {
      clearTimeout(drawing);
      if (!parentElement.isConnected) views.get(parentElement)?.close();
    };
  };
}

// For a view that keeps nothing between updates.
const mountPlain = (draw) => mount((root) => ({ receive(data) { draw(data, root, this.send); }, close() {} }));

function clearedPen(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const backing = { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) };
  if (canvas.width !== backing.width || canvas.height !== backing.height) Object.assign(canvas, backing);
  const pen = canvas.getContext("2d");
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.clearRect(0, 0, width, height);
  return { pen, width, height };
}

// A canvas's letters, which grow with the page's.
function smallFont(element) {
  const size = 0.8 * parseFloat(getComputedStyle(document.documentElement).fontSize);
  return { size, font: `${size}px ${getComputedStyle(element).fontFamily}` };
}

function magnify(canvas, image, x, y, size) {
  const pen = Object.assign(canvas, { width: 176, height: 176 }).getContext("2d");
  pen.imageSmoothingEnabled = false;
  pen.drawImage(image, x - 3, y - 3, size + 6, size + 6, 0, 0, 176, 176);
}

function drawBars(list, bars, coming = bars, share = 0) {
  const part = (className, ...children) => make("span", { className }, ...children);
  while (list.children.length > bars.length) list.lastChild.remove();
  bars.forEach((bar, row) => {
    const parts = () => [part("name"), part("track", part("before"), part("now")), part("value")];
    const element = list.children[row] ?? list.appendChild(make("div", { role: "listitem" }, ...parts()));
    const next = coming.find(({ label }) => label === bar.label) ?? bar;
    const [name, track, value] = element.children;
    if (element.className !== `bar ${bar.role}`) element.className = `bar ${bar.role}`;
    setText(name, bar.label);
    setText(value, bar.text);
    track.firstChild.style.transform = `scaleX(${bar.before})`;
    track.lastChild.style.transform = `scaleX(${mix(bar.now, next.now, share)})`;
  });
}

function showAnswer(root, { headline, outcome, bars }) {
  const element = root.querySelector(".answer");
  setText(element, headline);
  if (outcome) element.dataset.verdict = outcome;
  else delete element.dataset.verdict;
  drawBars(root.querySelector(".bars"), bars);
}

// A .grid-image: shows a picture with rings, and with `onMove`, follows a cursor by pointer or arrow keys.
class GridImage {
  constructor(element, { onMove, onPick } = {}) {
    Object.assign(this, { element, onMove, image: element.querySelector("img"), x: 0, y: 0, size: 1 });
    if (!onMove) return;
    this.cursor = element.appendChild(make("i", { className: "cursor" }));
    const follow = ({ clientX, clientY }) => {
      const { left, top, width } = this.image.getBoundingClientRect();
      const zoom = width / this.image.naturalWidth;
      this.moveTo(Math.floor((clientX - left) / zoom), Math.floor((clientY - top) / zoom));
    };
    element.onpointermove = follow;
    element.onclick = (event) => {
      follow(event);
      onPick(this.x, this.y);
    };
    element.addEventListener("keydown", (event) => {
      const move = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      const stride = event.shiftKey ? 8 : 1;
      if (move) this.moveTo(this.x + move[0] * stride, this.y + move[1] * stride);
      else if (event.key === "Enter" || event.key === " ") onPick(this.x, this.y);
      else return;
      event.preventDefault();
    });
  }

  async show(source, edits = [], size = 1) {
    Object.assign(this, { size }).image.src = source;
    await this.image.decode().catch(() => {}); // a newer picture has taken over
    this.element.querySelectorAll(".ring").forEach((ring) => ring.remove());
    this.element.style.setProperty("--scale", ringScale(edits.length));
    for (const [x, y] of edits) this.place(this.element.appendChild(make("i", { className: "ring" })), x, y);
  }

  moveTo(x, y) {
    this.x = Math.max(0, Math.min(x, this.image.naturalWidth - 1));
    this.y = Math.max(0, Math.min(y, this.image.naturalHeight - 1));
    this.place(this.cursor, this.x, this.y);
    this.onMove(this.x, this.y);
  }

  place(mark, x, y) {
    const [across, down] = [100 / this.image.naturalWidth, 100 / this.image.naturalHeight];
    mark.style.cssText = `left: ${x * across}%; top: ${y * down}%; width: ${this.size * across}%; height: ${this.size * down}%`;
  }
}
