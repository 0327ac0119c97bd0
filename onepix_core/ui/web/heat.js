// Final fitness or the pixels needed, a column an image. Arrow keys move between the cells, and Enter or a click opens one.
export default mountPlain(draw);

function draw(data, parentElement, setTriggerValue) {
  const table = parentElement.querySelector("table");
  if (table.dataset.key !== data.key) {
    table.dataset.key = data.key;
    const picture = ({ name, uri }) => make("th", { scope: "col" }, make("img", { src: uri, alt: name, title: name }));
    const cells = () => data.images.map(() => make("td", {}, make("button", { tabIndex: -1 })));
    const line = ({ group, name, first }) =>
      make("tr", { className: first ? "first" : "" }, make("th", { scope: "row", ariaLabel: `${group}, ${name}` }, make("b", {}, first ? group : ""), name), ...cells());
    table.replaceChildren(make("tr", {}, make("td"), ...data.images.map(picture)), ...data.lines.map(line));
    table.querySelector("button").tabIndex = 0;
    table.classList.toggle("counts", data.counts);
    parentElement.querySelector(".by-fitness").hidden = data.counts;
    parentElement.querySelector(".by-count").hidden = !data.counts;
    for (const ramp of parentElement.querySelectorAll(".ramp")) ramp.style.background = data.scale;
  }
  parentElement.querySelector(".hint").hidden = !data.canOpen;
  parentElement.querySelector(".gaps").hidden = data.lines.every(({ cells }) => cells.every(Boolean));
  const buttons = [...table.querySelectorAll("button")];
  data.lines.flatMap(({ cells }) => cells).forEach((cell, index) => {
    const words = cell?.words ?? "Not finished";
    Object.assign(buttons[index], { title: words, ariaLabel: words, onclick: () => cell && setTriggerValue("open", cell.row) });
    buttons[index].style.background = cell?.colour ?? "";
    buttons[index].classList.toggle("unfinished", !cell);
    setText(buttons[index], cell?.mark ?? "");
  });
  table.onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -data.images.length, ArrowDown: data.images.length }[event.key];
    if (!step) return;
    buttons[buttons.indexOf(event.target) + step]?.focus();
    event.preventDefault();
  };
}
