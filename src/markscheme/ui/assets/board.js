// A row of squares for each run. Text enters the page only through textContent and attributes.
const WORDS = { r: "right", p: "part marks", w: "wrong", f: "failed", u: "unmarked", m: "missing", g: "being graded", o: "not answered" };
const SPEEDS = [1, 5, 25, 100];
const DENSE_FROM = 150;

function add(parent, tag, className, text) {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  if (text !== undefined) element.textContent = text;
  return element;
}

function paint(square, code) {
  if (square.dataset.code === code) return;
  square.classList.remove(square.dataset.code ?? "o");
  square.classList.add((square.dataset.code = code));
  square.disabled = code === "o";
  square.title = `${square.dataset.name}: ${WORDS[code]}`;
  square.setAttribute("aria-label", square.title);
}

function showHead(view, row, badges, figures) {
  view.head.replaceChildren();
  add(view.head, "span", "label", row.label).title = row.label;
  for (const badge of badges) add(view.head, "span", "badge", badge);
  const list = add(view.head, "div", "figures");
  for (const [name, value] of figures) {
    const figure = add(list, "div", "figure");
    add(figure, "span", "", name);
    add(figure, "b", "", value);
  }
}

function showStored(board) {
  board.data.rows.forEach((row, place) => {
    const view = board.views[place];
    showHead(view, row, row.badges, row.figures);
    view.squares.forEach((square, index) => {
      paint(square, row.codes[index]);
      square.classList.toggle("chosen", index === board.data.chosen);
    });
  });
}

// Each model answers one question after another, taking as long as it really took.
function showRace(board, clock) {
  let isOver = true;
  board.data.rows.forEach((row, place) => {
    const view = board.views[place];
    let elapsed = 0, done = 0, right = 0;
    view.squares.forEach((square, index) => {
      const isReached = (elapsed += row.seconds[index]) <= clock;
      paint(square, isReached ? row.codes[index] : "o");
      done += isReached && row.codes[index] !== "o";
      right += isReached && row.codes[index] === "r";
    });
    isOver &&= elapsed <= clock;
    const figures = [["Right", `${right} of ${done}`], ["Time", `${Math.min(clock, elapsed).toFixed(1)} s`]];
    showHead(view, row, elapsed <= clock ? ["Finished"] : [], figures);
  });
  return isOver;
}

function addReplay(board, foot) {
  const speed = add(foot, "select", "control");
  speed.setAttribute("aria-label", "Replay speed");
  for (const times of SPEEDS) add(speed, "option", "", times === 1 ? "Recorded pace" : `${times}× faster`).value = times;
  const button = add(foot, "button", "control", "Replay the race");
  const end = () => {
    clearInterval(board.timer);
    board.timer = null;
    button.textContent = "Replay the race";
    showStored(board);
  };
  button.onclick = () => {
    if (board.timer) return end();
    let clock = 0, last = performance.now();
    button.textContent = "Skip to the end";
    showRace(board, 0);
    board.timer = setInterval(() => {
      const now = performance.now();
      clock += ((now - last) / 1000) * speed.value;
      last = now;
      if (!board.isConnected || showRace(board, clock)) end();
    }, 50);
  };
}

function build(parent, data) {
  const isDense = data.rows.some((row) => row.codes.length >= DENSE_FROM);
  const board = add(parent, "div", `board${data.compact ? " compact" : ""}${isDense ? " dense" : ""}`);
  board.views = data.rows.map((row) => {
    const element = add(board, "div", "row");
    element.setAttribute("role", "group");
    element.setAttribute("aria-label", row.label);
    const head = add(element, "div", "head"), strip = add(element, "div", "squares");
    const squares = row.positions.map((position, index) => {
      const square = add(strip, "button", "square");
      square.dataset.name = position === null ? "Not in this run" : `Question ${position + 1}`;
      square.onclick = () => board.open({ run: row.run, position, index });
      return square;
    });
    return { head, squares };
  });
  if (data.compact) return board;
  const foot = add(board, "div", "foot"), legend = add(foot, "div", "legend");
  for (const [code, word] of Object.entries(WORDS)) {
    if (code === "p" && !data.partMarks) continue;
    const entry = add(legend, "span", "");
    add(entry, "i", `square ${code}`);
    entry.append(word);
  }
  if (data.replay) addReplay(board, foot);
  return board;
}

export default function ({ data, parentElement, setTriggerValue }) {
  // The squares are kept between redraws, so that a click or the focus on one is not lost.
  const shape = JSON.stringify([data.replay, data.rows.map((row) => [row.run, row.positions])]);
  let board = parentElement.querySelector(".board");
  if (board?.shape !== shape) {
    board?.remove();
    board = Object.assign(build(parentElement, data), { shape });
  }
  Object.assign(board, { data, open: (place) => setTriggerValue("opened", place) });
  if (!board.timer) showStored(board);
}
