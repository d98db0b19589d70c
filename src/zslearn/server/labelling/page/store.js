// The server's state, and the decisions on their way to it. The page never waits for either.

const BUSY_POLL_MS = 150, IDLE_POLL_MS = 1000;

export const store = {
  state: null,
  unsaved: new Map(), // decisions by the id of their input
  history: [], // each step is {cards, label, view}; the cards hold the labels from before it
  failure: null, // why the server cannot be reached, or cannot save
  refusal: null, // why it turned the last decisions down
  changed: () => {},
};

let lastRequest = Promise.resolve(), timer;

async function send(path, body) {
  const posting = { method: "POST", headers: { "content-type": "application/json" }, keepalive: true };
  const response = await fetch(`api/${path}`, body && { ...posting, body: JSON.stringify(body) }).catch(() => {
    throw new Error("The page cannot reach zslearn. Start it again, and keep this tab open.");
  });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (response.ok) return answer;
  throw Object.assign(new Error(answer.detail), { isFinal: [404, 422].includes(response.status) });
}

/** One request at a time, so that an older answer never replaces a newer one. */
function inTurn(work) {
  const result = lastRequest.then(work);
  lastRequest = result.catch(() => {});
  return result;
}

export const request = (path, body) => inTurn(() => send(path, body));

/** Saves what is unsaved and fetches the state, now and from now on. */
export function sync() {
  return inTurn(async () => {
    const sent = new Map([...store.unsaved].slice(0, 100));
    let isSettled = true;
    try {
      store.state = await (sent.size ? send("decisions", Object.fromEntries(sent)) : send("state"));
      store.failure = null;
    } catch (error) {
      isSettled = error.isFinal;
      store[isSettled ? "refusal" : "failure"] = error.message;
    }
    for (const [id, decision] of sent) if (isSettled && store.unsaved.get(id) === decision) store.unsaved.delete(id);
    const isBusy = !store.failure && (store.unsaved.size || store.state?.learning);
    clearTimeout(timer);
    timer = setTimeout(sync, isBusy ? BUSY_POLL_MS : IDLE_POLL_MS);
    if (store.state) store.changed();
  });
}

/** A label of null skips the cards. */
export function decide(cards, label, view) {
  store.history.push({ cards: cards.map((card) => ({ ...card })), label, view });
  for (const card of cards) store.unsaved.set(card.id, { label, skip: label === null });
  store.refusal = null;
  sync();
}

export function undo() {
  const step = store.history.pop();
  for (const card of step?.cards ?? []) store.unsaved.set(card.id, { label: card.label });
  sync();
  return step;
}

/** Adds a class, or changes the one that `was`. Gives its name as the server spells it. */
export async function putClass(name, description = "", was = null) {
  await sync();
  const answer = await request("classes", { name, description, was });
  const renamed = (label) => (was !== null && label === was ? answer.name : label);
  for (const step of store.history) {
    step.label = renamed(step.label);
    step.view = { ...step.view, name: renamed(step.view.name) };
    for (const card of step.cards) card.label = renamed(card.label);
  }
  store.state = answer.state;
  sync();
  return answer.name;
}

/** Each class's letter: the first free one of its name, or else of the alphabet. */
export function letters() {
  const byLetter = new Map();
  for (const { name } of store.state.classes.slice(0, 26)) {
    const initials = name.match(/\b[a-z]/gi)?.join("") ?? "";
    const options = `${initials}${name}abcdefghijklmnopqrstuvwxyz`.toLowerCase().match(/[a-z]/g);
    byLetter.set(options.find((letter) => !byLetter.has(letter)), name);
  }
  return byLetter;
}

addEventListener("beforeunload", (event) => store.unsaved.size && event.preventDefault());
addEventListener("pagehide", () => store.unsaved.size && send("decisions", Object.fromEntries(store.unsaved)));
