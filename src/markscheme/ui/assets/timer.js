// Asks for a redraw every so often; or, given a path, only while what is there differs from what was drawn.
const SECONDS_TO_REDRAW = 3, SECONDS_BETWEEN_LOOKS = 0.05;

// Streamlit sends a tick together with any click or edit that it meets, and then redraws only the tick's part.
// A box that is typed into may wait 0.8 s before it sends its text.
const SECONDS_HELD = { pointerdown: 0.5, pointerup: 0.3, keydown: 0.3, input: 1 };
let heldUntil = 0;
for (const [type, seconds] of Object.entries(SECONDS_HELD)) {
  addEventListener(type, () => (heldUntil = Math.max(heldUntil, performance.now() + seconds * 1000)), true);
}

// A tick that meets a change of page can undo it, and one that meets the end of a redraw loses its last parts.
const isBusy = () =>
  performance.now() < heldUntil ||
  document.querySelector('[data-test-script-state]:not([data-test-script-state="notRunning"])');

const pause = (seconds) => new Promise((resolve) => setTimeout(resolve, seconds * 1000));

// One look could fall between two redraws.
async function untilAtRest() {
  for (let looks = 0; looks < 3; looks = isBusy() ? 0 : looks + 1) await pause(SECONDS_BETWEEN_LOOKS);
}

async function hasNews({ path, drawn }) {
  try {
    const reply = await fetch(path);
    return reply.ok && (await reply.text()) !== drawn;
  } catch {
    return false; // The app has ended, which Streamlit says for itself.
  }
}

async function tick(data, isCurrent, redraw) {
  await pause(data.seconds);
  while (isCurrent()) {
    const isDue = !document.hidden && (!data.path || (await hasNews(data)));
    if (isDue) await untilAtRest();
    if (isDue && isCurrent()) redraw();
    await pause(isDue && data.path ? SECONDS_TO_REDRAW : data.seconds);
  }
}

// It returns no cleanup, since Streamlit may run that of an earlier call after a later call.
export default function ({ data, parentElement: holder, setTriggerValue }) {
  const turn = (holder.turn = Symbol());
  if (data.seconds) tick(data, () => holder.isConnected && holder.turn === turn, () => setTriggerValue("due", true));
}
