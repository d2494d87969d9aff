/**
 * One entry of a history. Times are nanoseconds.
 * @typedef {object} Row
 * @property {number} seq
 * @property {string} kind
 * @property {number} at
 * @property {string} summary
 * @property {number} [done]
 * @property {number} [wait]
 * @property {string} [code]
 * @property {string} [text]
 * @property {string} [injected]
 * @property {boolean} [lost]
 * @property {string} [broke]
 */

/**
 * Makes an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {(Node|string)[]} children
 * @returns {HTMLElementTagNameMap[T]}
 */
function el(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} label @param {() => void} action @param {string} [className] */
function button(label, action, className = "") {
  const element = el("button", className, label);
  element.addEventListener("click", action);
  return element;
}

/** @param {number} nanoseconds */
function brief(nanoseconds) {
  const ms = nanoseconds / 1e6;
  if (ms < 1000) return `${ms.toFixed(ms < 10 ? 1 : 0)} ms`;
  if (ms < 120e3) return `${(ms / 1e3).toFixed(2)} s`;
  return ms < 7200e3 ? `${(ms / 60e3).toFixed(1)} min` : `${(ms / 3600e3).toFixed(1)} h`;
}

/** @param {Row} row */
function tone(row) {
  if (row.broke) return "broke";
  if (row.kind === "kill") return "kill";
  if (row.kind !== "call") return "note";
  return row.code || row.lost || row.injected ? "fault" : "call";
}

/** A waterfall of calls and the waits that follow them. It draws one window of rows, so any length is quick. */
class Timeline {
  /** @param {number} size rows shown at once */
  constructor(size) {
    this.size = size;
    /** @type {Row[]} */
    this.rows = [];
    this.first = 0;
    this.focus = 0;
    this.overview = el("canvas", "overview");
    this.overview.title = "The whole history. Click to move there.";
    this.overview.addEventListener("click", (event) =>
      this.moveTo(Math.round((event.offsetX / this.overview.clientWidth) * this.rows.length - size / 2)));
    this.extent = el("span", "extent");
    this.earlier = button("Earlier", () => this.moveTo(this.first - size));
    this.later = button("Later", () => this.moveTo(this.first + size));
    this.body = el("div", "rows");
    const legend = [["call", "call"], ["wait", "wait imposed"], ["fault", "fault"], ["kill", "kill"], ["broke", "violation"]]
      .map(([name, label]) => el("span", "key", el("i", name), label));
    this.element = el("div", "timeline",
      el("div", "tools", ...legend, this.extent, this.earlier, this.later), this.overview, this.body);
  }

  /**
   * Replaces the rows. It follows the end unless the reader has moved away from it.
   * @param {Row[]} rows
   */
  show(rows) {
    const following = this.first + this.size >= this.rows.length;
    const top = this.rows[this.first]?.seq;
    this.rows = rows;
    this.moveTo(following ? rows.length : rows.findIndex((row) => row.seq === top));
  }

  /** @param {number} seq */
  focusOn(seq) {
    this.focus = seq;
    this.moveTo(this.rows.findIndex((row) => row.seq === seq) - Math.floor(this.size / 2));
  }

  /** @param {number} first */
  moveTo(first) {
    this.first = Math.max(0, Math.min(first, this.rows.length - this.size));
    const shown = this.rows.slice(this.first, this.first + this.size);
    const start = Math.min(...shown.map((row) => row.at));
    const span = Math.max(...shown.map((row) => (row.done ?? row.at) + (row.wait ?? 0))) - start || 1;
    this.body.replaceChildren(...shown.map((row) => this.drawRow(row, start, span)));
    if (shown.length === 0) this.body.append(el("p", "muted", "No calls yet."));
    this.extent.textContent = shown.length ? `#${shown[0].seq} to #${shown[shown.length - 1].seq}, over ${brief(span)}` : "";
    this.earlier.disabled = this.first === 0;
    this.later.disabled = this.first + this.size >= this.rows.length;
    this.drawOverview();
  }

  /** @param {Row} row @param {number} start @param {number} span */
  drawRow(row, start, span) {
    /** @param {string} name @param {number} from @param {number} length */
    const bar = (name, from, length) => {
      const element = el("i", name);
      element.style.left = `${((from - start) / span) * 100}%`;
      element.style.width = `${(length / span) * 100}%`;
      return element;
    };
    const done = row.done ?? row.at;
    const track = el("span", "track", bar(tone(row), row.at, done - row.at));
    if (row.wait) track.prepend(bar("wait", done, row.wait));
    const words = el("span", "words", row.summary);
    words.title = row.code ? `${row.summary}\n${row.text ?? ""}` : row.summary;
    if (row.broke) words.prepend(el("b", "rule", row.broke));
    return el("div", `row ${tone(row)}${row.seq === this.focus ? " focus" : ""}`,
      el("span", "muted", `#${row.seq}`), el("span", "muted time", brief(row.at)), words, track);
  }

  drawOverview() {
    const { overview, rows } = this;
    overview.hidden = rows.length <= this.size;
    overview.width = 1200;
    overview.height = 20;
    const pen = overview.getContext("2d");
    if (!pen || overview.hidden) return;
    const colours = getComputedStyle(document.documentElement);
    const scale = overview.width / rows.length;
    // The rarest go last, so that they show however long the history is.
    for (const name of ["call", "fault", "kill", "broke"]) {
      pen.fillStyle = colours.getPropertyValue(name === "call" ? "--wait" : `--${name}`);
      rows.forEach((row, i) => tone(row) === name && pen.fillRect(i * scale, 4, Math.max(scale, 2), 12));
    }
    pen.strokeStyle = colours.getPropertyValue("--text");
    pen.lineWidth = 2;
    pen.strokeRect(this.first * scale, 1, Math.max(this.size * scale, 4), 18);
  }
}
