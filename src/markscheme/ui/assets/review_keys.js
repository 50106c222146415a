// Streamlit's shortcuts fire again while a key is held, and not at all while any control has the focus.
export default function ({ data }) {
  const runsBox = () => document.activeElement?.closest('[data-testid="stMultiSelect"]');
  const leaveRunsBox = () => runsBox() && document.activeElement.blur();
  const onKey = (event) => {
    if (event.key === "Escape") return setTimeout(leaveRunsBox);
    const key = event.key?.toUpperCase();
    // In the box of runs, letters are a search.
    if (!data.keys.includes(key) || event.ctrlKey || event.metaKey || event.altKey || runsBox()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    if (!event.repeat) document.querySelector(`[class*="st-key-mark-${key}-"] button`)?.click();
  };
  if (window.reviewedRuns !== data.runs) leaveRunsBox();
  window.reviewedRuns = data.runs;
  window.removeEventListener("keydown", window.onReviewKey, true);
  window.addEventListener("keydown", (window.onReviewKey = onKey), true);
  return () => window.removeEventListener("keydown", onKey, true);
}
