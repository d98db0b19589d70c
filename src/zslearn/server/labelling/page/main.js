// Which view is open, and what each key and button does.

import { editClass, findClass } from "./dialogs.js";
import { $ } from "./dom.js";
import { many } from "./many.js";
import { one } from "./one.js";
import { renderSidebar } from "./sidebar.js";
import { letters, request, store, sync, undo } from "./store.js";

let view = { kind: "suggested" };

const pane = () => (view.name === undefined ? one : many);
const openClass = () => store.state.classes.find(({ name }) => name === view.name);

function open(next, firstCard) {
  view = next;
  pane().open(view, firstCard);
  store.changed();
}

store.changed = () => {
  if (pane() === many && !openClass()) return open({ kind: "suggested" });
  document.body.dataset.kind = store.state.kind;
  for (const each of [one, many]) each.section.hidden = each !== pane();
  for (const button of document.querySelectorAll(".undo")) button.disabled = !store.history.length;
  $("#trouble").textContent = store.failure ?? store.refusal;
  $("#trouble").hidden = !$("#trouble").textContent;
  renderSidebar(view, open);
  pane().render();
};

function stepBack() {
  const step = undo();
  if (step) open({ ...step.view }, step.cards[0]);
}

const openGrid = (name, kind = "guessed") => name !== undefined && open({ kind, name });

// Each is a button's selector, what it does, and its keys.
const COMMANDS = [
  ["#go-suggested", () => view.kind === "suggested" || open({ kind: "suggested" }), "Escape"],
  ["#go-suspects", () => open({ kind: "suspects" }), "!"],
  [".undo", stepBack, "Backspace", "ArrowLeft"],
  ["#other", () => pane().target() && findClass(pane().give), "/"],
  ["#skip", () => one.give(null)],
  ["#alike", () => openGrid(one.bestGuess()), "ArrowDown"],
  ["#confirm", many.confirm],
  ["#show-guessed", () => openGrid(view.name)],
  ["#show-labelled", () => openGrid(view.name, "labelled")],
  ["#add", () => editClass(null, store.changed), "+"],
  ["#edit", () => openClass() && editClass(openClass(), (name) => openGrid(name, view.kind)), "="],
  ["#unskip", () => request("unskip", {}).then(sync)],
  ["#help", () => $("#keys").showModal(), "?"],
];

function actionOf({ key, ctrlKey, metaKey, altKey, shiftKey, target }) {
  if (ctrlKey || metaKey || altKey) return key === "z" && !altKey && stepBack;
  if ((key === "Enter" || key === " ") && target.matches("button:not(.tile), summary")) return null;
  const name = letters().get(key.toLowerCase());
  if (name !== undefined) return () => (shiftKey ? openGrid(name) : pane().give(name));
  return pane().action(key) ?? COMMANDS.find(([, , ...keys]) => keys.includes(key))?.[1];
}

addEventListener("keydown", (event) => {
  const action = store.state && !event.defaultPrevented && !$("dialog[open]") && actionOf(event);
  if (!action) return;
  event.preventDefault();
  // A key that is held down may move through a grid, but never labels what nobody has looked at.
  if (!event.repeat || (pane() === many && event.key.startsWith("Arrow"))) action();
});

addEventListener("click", (event) => {
  if (event.target.matches("#keys, #finder")) event.target.close();
  // After a click, Enter accepts a guess again, and does not repeat the click.
  if (event.detail) event.target.closest("button:not(.tile), summary")?.blur();
}, true);

for (const [selector, action] of COMMANDS) {
  for (const button of document.querySelectorAll(selector)) button.onclick = action;
}
one.open(view);
sync();
