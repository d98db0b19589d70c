import { $, fill, key, make, noun, number, percent, tinted } from "./dom.js";
import { letters, store } from "./store.js";

export function renderSidebar(view, open) {
  const { state, unsaved, failure } = store;
  $("#saved").textContent = unsaved.size && failure ? `${unsaved.size} not saved` : `Saved in ${state.file}`;
  $("#saved").className = failure ? "failing" : unsaved.size ? "saving" : "";
  $("#count").textContent = number(state.labelled);
  $("#of").textContent = `of ${number(state.inputs)} labelled`;
  renderAccuracy(state);

  $("#go-suggested").ariaCurrent = view.kind === "suggested";
  $("#go-suspects").ariaCurrent = view.kind === "suspects";
  $("#doubts").textContent = state.suspects.length || "";
  const letterOf = new Map([...letters()].map(([letter, name]) => [name, letter]));
  const names = state.classes.map(({ name }) => name);
  fill($("#classes"), names, () =>
    names.map((name) =>
      make(
        "button",
        { className: "row class", onclick: () => open({ kind: "guessed", name }) },
        key(letterOf.get(name)),
        make("span", { dir: "auto" }, name),
        make("small"),
        make("small"),
      ),
    ),
  );
  const largest = Math.max(...state.classes.map(({ share }) => share), 1e-9);
  state.classes.forEach(({ name, description, labelled, share }, position) => {
    const row = tinted($("#classes").children[position], name, share / largest);
    row.ariaCurrent = view.name === name;
    row.title = description ? `${name}: ${description}` : name;
    row.children[2].textContent = labelled ? number(labelled) : "";
    row.children[3].textContent = share === null ? "" : percent(share);
  });

  const read = state.inputs - state.waiting;
  $("#reading").hidden = !state.waiting;
  $("#reading span").textContent = `Read ${number(read)} of ${number(state.inputs)} ${noun()}`;
  $("#reading progress").value = read / state.inputs;
  $("#unskip").hidden = !state.skipped;
  $("#unskip").textContent = `Bring back ${number(state.skipped)} skipped`;
  $("#unreadable").hidden = !state.unreadable;
  $("#unreadable summary").textContent = `${number(state.unreadable)} could not be read`;
  fill($("#unreadable ul"), state.reasons, () => state.reasons.map((reason) => make("li", {}, reason)));
}

function renderAccuracy({ accuracy, problem, learning }) {
  $("#accuracy").textContent = accuracy ? percent(accuracy.mean) : "–";
  $("#range").className = `range${accuracy ? "" : " unknown"}${learning ? " learning" : ""}`;
  for (const name of ["low", "mean", "high"]) $("#range").style.setProperty(`--${name}`, accuracy?.[name] ?? 0);
  $("#outlook").textContent =
    problem ??
    (accuracy
      ? `Likely between ${percent(accuracy.low)} and ${percent(accuracy.high)}`
      : "It shows once the classes have a few labels");
}
