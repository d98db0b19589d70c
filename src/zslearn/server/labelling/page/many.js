// A grid of one class: its guesses to confirm, or its labels to look over.

import { $, chip, content, fill, make, noun, number, tinted } from "./dom.js";
import { passedOver } from "./one.js";
import { decide, request, store } from "./store.js";

const SIDE = 320, MOST_LEFT_OUT = 200;
const HINTS = {
  guessed: "Untick wrong ones, or press their class's letter.",
  labelled: "To correct one, move to it and press the right class's letter, or /.",
};

let view, page, cursor, unticked, start;

export const many = {
  section: $("#many"),

  open(next) {
    view = next;
    load(0);
  },

  render() {
    const cards = page?.cards ?? [], isGuessed = view.kind === "guessed";
    const { description } = store.state.classes.find(({ name }) => name === view.name);
    if (page && !cards.length && page.wasLearning && !store.state.learning) load(0);
    tinted(many.section, view.name);
    $("#many h1").textContent = view.name;
    $("#many header p").textContent = description;
    $("#show-guessed").ariaPressed = isGuessed;
    $("#show-labelled").ariaPressed = !isGuessed;
    $("#tiles-hint").textContent = cards.length
      ? `${number(page.total)} ${noun(page.total)}${isGuessed ? ", the surest first" : ""}. ${HINTS[view.kind]}`
      : "";
    const nothing = isGuessed ? `No unlabelled ${noun(1)} looks like this class.` : "This class has no labels yet.";
    fill($("#tiles"), [view.kind, Boolean(page), cards.map(({ id }) => id)], () =>
      cards.length ? cards.map(tile) : [make("p", { className: "ending" }, page && nothing)],
    );
    cards.forEach((card, position) => {
      const button = $("#tiles").children[position], isRelabelled = card.label && card.label !== view.name;
      button.ariaPressed = isGuessed ? isTicked(card) : null;
      button.tabIndex = position === cursor ? 0 : -1;
      fill(button.lastChild, card.label, () => (isRelabelled || (isGuessed && card.label) ? [chip(card.label)] : []));
    });
    const ticked = cards.filter(isTicked).length;
    $("#confirm").hidden = isGuessed ? !cards.length : !page || page.total <= cards.length;
    $("#confirm span").textContent = isGuessed && ticked ? `Confirm ${ticked} as ${view.name}` : "Next";
  },

  target: () => page?.cards[cursor],

  give(label) {
    const card = many.target();
    if (!card) return;
    decide([card], label, view);
    passedOver.delete(card.id);
    card.label = label;
    move(1);
  },

  confirm() {
    if (!page?.cards.length) return;
    if (view.kind === "labelled") {
      const next = start + page.cards.filter(({ label }) => label === view.name).length;
      return load(start + page.cards.length < page.total ? next : 0);
    }
    const ticked = page.cards.filter(isTicked);
    if (ticked.length) decide(ticked, view.name, view);
    for (const card of page.cards) if (!card.label && unticked.has(card.id)) passedOver.set(card.id, card);
    load(0);
  },

  action(pressed) {
    const columns = getComputedStyle($("#tiles")).gridTemplateColumns.split(" ").length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns }[pressed];
    if (step) return () => move(step);
    return { Enter: many.confirm, " ": () => toggle(cursor) }[pressed];
  },
};

const isTicked = (card) => !card.label && !unticked.has(card.id);

async function load(from) {
  const asked = view, query = new URLSearchParams({ name: view.name, start: from });
  for (const id of [...passedOver.keys()].slice(-MOST_LEFT_OUT)) query.append("without", id);
  [page, cursor, unticked, start] = [null, 0, new Set(), from];
  const answer = await request(`${view.kind}?${query}`);
  if (view !== asked) return;
  page = { ...answer, wasLearning: store.state.learning };
  move(0);
}

function move(step) {
  if (page?.cards[cursor + step]) cursor += step;
  store.changed();
  $("#tiles").children[cursor]?.focus();
}

function toggle(position) {
  const card = page?.cards[position];
  if (!card) return;
  if (!unticked.delete(card.id)) unticked.add(card.id);
  move(position - cursor);
}

function tile(card, position) {
  const properties = { className: "tile", title: card.text, onclick: () => toggle(position) };
  return make("button", properties, content(card, SIDE), make("div"));
}
