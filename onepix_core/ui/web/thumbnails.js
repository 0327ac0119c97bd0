// A grid of pictures that behaves as radio buttons, so that arrow keys work.
export default mountPlain(draw);

function draw(data, parentElement, setTriggerValue) {
  const grid = parentElement.querySelector(".grid");
  if (grid.dataset.set !== data.set) {
    grid.dataset.set = data.set;
    grid.replaceChildren(...data.items.map(thumbnail));
    grid.scrollTop = 0;
  }
  grid.onchange = (event) => setTriggerValue("pick", event.target.value);
  for (const input of grid.querySelectorAll("input")) {
    if (input.value === data.chosen && !input.checked) grid.scrollTop = input.parentElement.offsetTop - 54;
    input.checked = input.value === data.chosen;
  }
}

function thumbnail({ key, name, uri }) {
  const label = make("label", { title: name });
  label.append(make("input", { type: "radio", name: "image", value: key }), make("img", { src: uri, alt: name }));
  return label;
}
