// One input at a time: the suggestions, or the suspect labels.

import { $, chip, content, fill, key, make, noun, percent, tinted } from "./dom.js";
import { decide, request, store } from "./store.js";

const LARGE = 1200, SMALL = 320, RECENT = 8, CHOICES = 5;
const HEADINGS = {
  suggested: ["Worth labelling", "The model learns most from these."],
  suspects: ["Suspect labels", "The other labels disagree with these. Keep each one, or correct it."],
};

// The card and its guesses hold still while the model moves on, so a key means what it showed.
let view, card, fetchedAhead;

/** Cards that were unticked in a grid. They are the model's mistakes, so they come first. */
export const passedOver = new Map();

export const one = {
  section: $("#one"),

  open(next, first = null) {
    [view, card] = [next, first];
  },

  render() {
    const queue = view.kind === "suspects" ? store.state.suspects : [...passedOver.values(), ...store.state.queue];
    const waiting = queue.filter(({ id }) => !store.unsaved.has(id) && id !== card?.id);
    card ??= waiting.shift() ?? null;
    if (card && !store.state.learning && card.guessedAmong !== descriptions()) refreshGuesses(card);
    fetchedAhead = waiting.slice(0, 2).map((next) => content(next, LARGE));

    [$("#one h1").textContent, $("#one header p").textContent] = HEADINGS[view.kind];
    fill($("#stage"), card?.id ?? ending(), () =>
      card ? [content(card, LARGE), caption(card)] : [make("p", { className: "ending" }, ending())],
    );
    fill($("#choices"), [card?.id, choices()], () => choices().map(choiceButton));
    $("#other").hidden = !card;
    $("#skip").hidden = !card || Boolean(card.label);
    $("#alike").hidden = !one.bestGuess() || Boolean(card.label);
    $("#alike span").textContent = `All that look like ${one.bestGuess()}`;
    const recent = store.history.filter(({ label }) => label).slice(-RECENT).reverse();
    fill($("#recent"), recent.map(({ cards, label }) => [cards[0].id, label]), () => recent.map(recentStep));
  },

  target: () => card,
  bestGuess: () => choices()[0]?.name,

  /** Null skips. A suspect that is skipped keeps its label. */
  give(label) {
    if (!card) return;
    decide([card], label ?? card.label, view);
    passedOver.delete(card.id);
    card = null;
    store.changed();
  },

  /** What a key does, if anything. */
  action(pressed) {
    if (pressed === "ArrowRight") return () => one.give(null);
    const choice = choices()[pressed === "Enter" || pressed === " " ? 0 : pressed - 1];
    return choice && (() => one.give(choice.name));
  },
};

const descriptions = () => JSON.stringify(store.state.classes.map(({ name, description }) => [name, description]));

/** Guesses are fetched again only where there were none, or the classes have changed since. */
async function refreshGuesses(shown) {
  const isFresh = shown.guessedAmong === undefined && shown.guesses.length;
  shown.guessedAmong = descriptions();
  if (isFresh) return;
  shown.guesses = (await request(`cards/${shown.id}`)).guesses;
  store.changed();
}

function choices() {
  if (!card) return [];
  const names = store.state.classes.map(({ name }) => name);
  const guesses = card.guesses.filter(({ name }) => names.includes(name));
  if (!card.label) return guesses;
  // The model has learned this label, so its probabilities would only repeat it.
  const ranked = new Set([card.label, card.likelier, ...guesses.map(({ name }) => name)]);
  const note = (name) => (name === card.label ? "keep" : name === card.likelier ? "likelier" : "");
  return [...ranked].filter((name) => names.includes(name)).slice(0, CHOICES).map((name) => ({ name, note: note(name) }));
}

function choiceButton({ name, probability, note }, rank) {
  const button = make(
    "button",
    { className: "choice", onclick: () => one.give(name) },
    key(rank ? String(rank + 1) : "↵"),
    make("span", { dir: "auto" }, name),
    make("small", {}, note ?? percent(probability)),
  );
  return tinted(button, name, probability);
}

const caption = ({ text }) => make("figcaption", {}, store.state.kind === "image" && text);

function recentStep({ cards, label }) {
  const more = cards.length > 1 && make("em", {}, `+${cards.length - 1}`);
  return make("li", {}, content(cards[0], SMALL), more, chip(label));
}

function ending() {
  const { waiting, skipped, reviewing } = store.state;
  if (view.kind === "suspects") return reviewing ? "Looking over your labels…" : "No label looks wrong.";
  if (waiting || store.unsaved.size) return `Reading your ${noun()}…`;
  return skipped ? "Only the ones you skipped are left." : "All done. There is nothing left to label.";
}
