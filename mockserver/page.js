/**
 * @typedef {object} AccountState
 * @property {string} name
 * @property {number} events
 * @property {number} position
 * @property {number} lag
 * @property {number} calls
 * @property {number} violations
 * @property {string} now
 * @property {boolean} frozen
 * @property {Record<string, string>} tuning
 * @property {{kind: string}[]} faults
 *
 * @typedef {{OrderId?: string, Title?: string, Total?: string, Buyer?: {Name?: string}}} Order
 * @typedef {{EventId: string, EventDate: string, Order?: Order}} OrderEvent
 *
 * @typedef {object} SellerOrder An order of SP-API.
 * @property {string} orderId
 * @property {string} lastUpdatedTime
 * @property {{orderItemId: string, product: {title: string}}[]} orderItems
 * @property {{buyerName: string}} [buyer]
 * @property {{grandTotal: {amount: string}}} [proceeds]
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const timeline = new Timeline(16);
let token = "";
let chosen = "";
let frozen = false;
/** What each part of the page last showed. Redrawing only on change keeps clicks and selections alive. */
const shown = new Map();

/** @param {string} method @param {string} name @param {object} [body] */
async function control(method, name, body) {
  const response = await fetch(`control/${name}?account=${encodeURIComponent(name === "accounts" ? "" : chosen)}`, {
    method, body: JSON.stringify(body), headers: token ? { Authorization: `Bearer ${token}` } : {},
  });
  byId("login").hidden = response.status !== 401;
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

/** @param {string} part @param {unknown} value */
function changed(part, value) {
  const before = shown.get(part);
  shown.set(part, JSON.stringify(value));
  return before !== shown.get(part);
}

/** @param {unknown} value @param {string} [className] */
const cell = (value, className = "") => el("td", className, typeof value === "number" ? value.toLocaleString("en") : String(value ?? ""));

/** @param {AccountState[]} accounts */
function drawAccounts(accounts) {
  const body = byId("accounts");
  if (changed("names", accounts.map(({ name }) => name))) {
    body.replaceChildren(...accounts.map(({ name }) =>
      el("tr", "", el("td", "", button(name, () => { chosen = name; refresh(); }, "link")))));
  }
  accounts.forEach((account, i) => {
    const row = body.children[i];
    const progress = Object.assign(el("progress", ""), { max: account.events || 1, value: account.position });
    row.className = account.name === chosen ? "chosen" : "";
    while (row.children.length > 1) row.lastChild?.remove();
    row.append(el("td", "", progress), cell(account.position, "number"), cell(account.lag, "number"), cell(account.calls, "number"),
      cell(account.violations, account.violations ? "number bad" : "number"), cell(account.tuning["back-off"]), cell(account.tuning.ttl),
      cell(`${account.now.slice(0, 19).replace("T", " ")} UTC${account.frozen ? ", frozen" : ""}`));
  });
}

/**
 * @param {OrderEvent | SellerOrder} event
 * @returns {OrderEvent}
 */
function asEvent(event) {
  if (!("lastUpdatedTime" in event && "orderItems" in event)) return event;
  const order = { OrderId: event.orderId, Title: event.orderItems[0].product.title, Total: event.proceeds?.grandTotal.amount, Buyer: { Name: event.buyer?.buyerName } };
  return { EventId: event.orderId, EventDate: event.lastUpdatedTime, Order: order };
}

/** @param {(OrderEvent | SellerOrder)[]} events */
function drawEvents(events) {
  byId("events").replaceChildren(...events.slice(-6).reverse().map(asEvent).map(({ EventId, EventDate, Order }) =>
    el("tr", "", cell(EventDate), el("td", "", el("code", "", EventId)), cell(Order?.OrderId), cell(Order?.Title),
      cell(Order?.Buyer?.Name), cell(Order?.Total, "number"))));
}

async function refresh() {
  try {
    /** @type {AccountState[]} */
    const accounts = await control("GET", "accounts");
    const account = accounts.find(({ name }) => name === chosen) ?? accounts[0];
    ({ name: chosen, frozen } = account);
    const [rows, events] = await Promise.all([control("GET", "history"), control("GET", "events")]);
    if (account.name !== chosen) return;
    byId("main").hidden = false;
    byId("problem").textContent = "";
    byId("selected").textContent = `Calls of ${chosen}`;
    byId("faults").textContent = account.faults.length ? `Faults planned: ${account.faults.map(({ kind }) => kind).join(", ")}` : "";
    byId("freeze").textContent = frozen ? "Unfreeze clock" : "Freeze clock";
    drawAccounts(accounts);
    if (changed("history", rows)) timeline.show(rows);
    if (changed("events", events)) drawEvents(events);
  } catch (error) {
    complain(error);
  }
}

/** @param {unknown} error */
function complain(error) {
  byId("problem").textContent = error instanceof TypeError ? "The mock does not answer." : String(/** @type {Error} */ (error).message);
}

/** @param {string} id @param {string} label @param {string} method @param {string} name @param {() => object} [body] */
const action = (id, label, method, name, body) =>
  Object.assign(button(label, () => control(method, name, body?.()).then(refresh, complain)), { id });

byId("buttons").append(
  action("emit", "Emit 10 events", "POST", "emit", () => ({ count: 10 })),
  action("expire", "Expire cookies", "POST", "expire"),
  action("throttle", "Throttle 2 s", "POST", "faults", () => ({ kind: "throttled", wait: "2s" })),
  action("clear", "Clear faults", "DELETE", "faults"),
  action("freeze", "Freeze clock", "POST", "clock", () => ({ frozen: !frozen })),
  action("advance", "Advance 1 h", "POST", "clock", () => ({ advance: "1h" })));
byId("timeline").append(timeline.element);
byId("endpoint").textContent = new URL("ens", location.href).href;
byId("login").addEventListener("submit", (event) => {
  event.preventDefault();
  token = /** @type {HTMLInputElement} */ (byId("token")).value;
  refresh();
});

(async function poll() {
  await refresh();
  setTimeout(poll, 500);
})();
