// Shows the calls in flight. The socket puts them all into #in-flight, as JSON.
// A row or an inspector that is drawn again comes with empty places, which are filled from it.

const NO_CALLS = { states: {}, texts: {} };
let inFlight = NO_CALLS;
let runSocket;

function fill(place, text = "") {
  if (place.textContent !== text) place.textContent = text;
}

function showCalls() {
  for (const place of tree.querySelectorAll(".alive")) {
    fill(place, inFlight.states[place.closest(".node").id.replace("node-", "")]);
  }
  for (const place of inspector.querySelectorAll(".arriving p")) {
    const text = inFlight.texts[place.id];
    if (!text || !isInUse(place)) fill(place, text);
  }
}

// The server sends the text of this one agent.
function sayWhoIsInspected() {
  runSocket?.send(JSON.stringify({ inspects: inspector.dataset.agent || null }));
}

document.addEventListener("htmx:wsOpen", ({ detail: { socketWrapper } }) => {
  runSocket = socketWrapper;
  sayWhoIsInspected();
});
document.addEventListener("htmx:wsClose", () => {
  [runSocket, inFlight] = [undefined, NO_CALLS];
  showCalls();
});
document.addEventListener("htmx:oobAfterSwap", ({ detail: { target } }) => {
  if (target.id === "in-flight") inFlight = JSON.parse(target.textContent);
});
document.addEventListener("htmx:wsAfterMessage", showCalls);
inspector.addEventListener("htmx:afterSwap", showCalls);
inspector.addEventListener("chosen", sayWhoIsInspected);
