// Finding a class by name, and adding or changing one.

import { $, key, make, tinted } from "./dom.js";
import { putClass, request, store, sync } from "./store.js";

const MOST_MATCHES = 8;

const plain = (name) => name.normalize("NFKC").toLowerCase().replace(/[\s_-]+/g, " ").trim();

/** Closes the dialog if `work` succeeds, and otherwise shows why not. */
async function attempt(dialog, work) {
  try {
    await work();
    dialog.close();
  } catch (error) {
    dialog.querySelector(".error").textContent = error.message;
  }
}

function show(dialog) {
  dialog.querySelector(".error").textContent = "";
  dialog.showModal();
}

export function findClass(chosen) {
  const dialog = $("#finder"), input = $("#finder input"), list = $("#finder div");
  let cursor = 0;

  function option(text, getName) {
    const onclick = () => attempt(dialog, async () => chosen(await getName()));
    return make("button", { className: "row class", tabIndex: -1, onclick }, key(), make("span", {}, text));
  }

  function move(step) {
    cursor = Math.max(0, Math.min(cursor + step, list.children.length - 1));
    [...list.children].forEach((row, position) => (row.ariaCurrent = position === cursor));
  }

  input.oninput = () => {
    const typed = plain(input.value), place = (name) => plain(name).indexOf(typed);
    const names = store.state.classes.map(({ name }) => name).filter((name) => place(name) >= 0);
    if (typed) names.sort((a, b) => place(a) - place(b) || a.length - b.length);
    list.replaceChildren(...names.slice(0, MOST_MATCHES).map((name) => tinted(option(name, () => name), name)));
    if (typed && !names.some((name) => plain(name) === typed)) {
      list.append(option(`Add the class “${input.value.trim()}”`, () => putClass(input.value)));
    }
    move(-cursor);
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing) return;
    event.preventDefault();
    step ? move(step) : list.children[cursor]?.click();
  };
  input.value = "";
  input.oninput();
  show(dialog);
}

/** With no `known` class, adds one. `done` gets the class's name, or null if it was removed. */
export function editClass(known, done) {
  const dialog = $("#editor"), form = $("#editor form");
  const { title, description, drop, cancel, save } = form.elements;
  $("#editor h2").textContent = known ? "Rename or describe" : "Add a class";
  title.value = known?.name ?? "";
  description.value = known?.description ?? "";
  drop.hidden = !known || known.labelled > 0;

  const namesake = () =>
    known && store.state.classes.find(({ name }) => name !== known.name && plain(name) === plain(title.value));
  title.oninput = () => (save.textContent = namesake() ? `Merge into ${namesake().name}` : "Save");
  cancel.onclick = () => dialog.close();
  drop.onclick = () =>
    attempt(dialog, async () => {
      store.state = await request("classes/remove", { name: known.name });
      done(null);
      sync();
    });
  form.onsubmit = (event) => {
    event.preventDefault();
    if (namesake() && !confirm(`Merge “${known.name}” into “${namesake().name}”? This cannot be undone.`)) return;
    attempt(dialog, async () => done(await putClass(title.value, description.value, known?.name)));
  };
  title.oninput();
  show(dialog);
}
