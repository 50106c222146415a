// Asks for a redraw every so often; or, given a path, only while what is there differs from what was drawn.
const SECONDS_TO_REDRAW = 3, SECONDS_WHILE_BUSY = 0.1;

// A tick that meets a change of page can undo it, and one that meets the end of a redraw loses its last parts.
const isBusy = () => document.querySelector('[data-test-script-state]:not([data-test-script-state="notRunning"])');

export default function ({ data, parentElement: holder, setTriggerValue }) {
  const stop = () => (holder.timer = clearTimeout(holder.timer));
  const hasNews = async () => {
    try {
      const reply = await fetch(data.path);
      return reply.ok && (await reply.text()) !== data.drawn;
    } catch {
      return false; // The app has ended, which Streamlit says for itself.
    }
  };
  const wait = (seconds) => {
    const timer = (holder.timer = setTimeout(async () => {
      const isDue = !document.hidden && !isBusy() && (!data.path || (await hasNews()));
      if (holder.timer !== timer) return;
      if (isBusy()) return wait(SECONDS_WHILE_BUSY);
      wait(isDue && data.path ? SECONDS_TO_REDRAW : data.seconds);
      if (isDue) setTriggerValue("due", true);
    }, seconds * 1000));
  };
  stop();
  if (data.seconds) wait(data.seconds);
  return stop;
}
