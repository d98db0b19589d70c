// Users' text reaches the page only as text nodes, never as markup.

import { store } from "./store.js";

const LONG_TEXT = 350;

export const $ = (selector) => document.querySelector(selector);

export function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter((child) => child || child === 0));
  return node;
}

export const number = (count) => count.toLocaleString("en");
export const percent = (share) => `${Math.round(100 * share)}%`;
export const noun = (count) => (store.state.kind === "image" ? "photo" : "text") + (count === 1 ? "" : "s");

/** Gives a node its class's colour, and the length of its bar. */
export function tinted(node, name, fill = 0) {
  const position = store.state.classes.findIndex((each) => each.name === name);
  node.style.setProperty("--hue", (265 + 137.5 * position) % 360);
  node.style.setProperty("--fill", fill);
  return node;
}

export const key = (text) => make("kbd", { className: text ? "" : "blank" }, text);
export const chip = (name) => tinted(make("span", { className: "chip", title: name, dir: "auto" }, name), name);

/** A card's photo or text. */
export function content(card, side) {
  const className = card.text.length > LONG_TEXT ? "text long" : "text";
  if (store.state.kind === "text") return make("p", { className, dir: "auto" }, card.text);
  return make("img", { src: `pictures/${card.id}?side=${side}`, alt: card.text, draggable: false });
}

/** Rebuilds only what has changed, so that focus, hover and scrolling survive a poll. */
export function fill(parent, facts, build) {
  const signature = JSON.stringify(facts);
  if (parent.signature === signature) return;
  parent.signature = signature;
  parent.replaceChildren(...build());
  parent.scrollTop = 0;
}
