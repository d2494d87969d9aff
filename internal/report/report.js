/**
 * @typedef {{id: string, number?: number, pages?: number[]}} Trace
 * @typedef {{rule: string, count: number, what: string, cause: string, seq?: number, events?: Trace[], diff?: string}} Finding
 * @typedef {object} Scenario
 * @property {string} name
 * @property {string} location
 * @property {string} status
 * @property {string} duration
 * @property {string} reason
 * @property {string} repeat
 * @property {string} checked
 * @property {?{keyword: string, text: string}[]} steps
 * @property {?Finding[]} findings
 * @property {?string[]} output
 * @property {Row[]} rows
 */

/** @param {Finding} finding @param {Timeline} timeline */
function drawFinding(finding, timeline) {
  /** @param {number} seq */
  const link = (seq) => button(`#${seq}`, () => timeline.focusOn(seq), "link");
  const traces = (finding.events ?? []).map((trace) => {
    const origin = !trace.number ? " matches no event that was sent" : ` is event ${trace.number}, ${trace.pages ? "sent in" : "which no page carried"}`;
    return el("li", "", el("code", "", trace.id), origin, ...(trace.pages ?? []).map(link));
  });
  if (traces.length > 0 && finding.count > traces.length) traces.push(el("li", "muted", `and ${finding.count - traces.length} more`));
  return el("div", "finding",
    el("p", "", el("b", "rule", finding.rule), finding.what, finding.seq ? link(finding.seq) : ""),
    el("ul", "", ...traces),
    finding.diff ? el("pre", "", finding.diff) : "",
    el("p", "muted", `Likely cause: ${finding.cause}`));
}

/** @param {Scenario} scenario */
function drawDetails(scenario) {
  const findings = scenario.findings ?? [];
  for (const finding of findings) {
    const row = scenario.rows.find(({ seq }) => seq === finding.seq);
    if (row && !row.broke) row.broke = finding.rule;
  }
  const timeline = new Timeline(18);
  timeline.show(scenario.rows);
  timeline.focusOn(scenario.rows.find((row) => row.broke)?.seq ?? 0);
  return [
    el("pre", "", (scenario.steps ?? []).map((step) => step.keyword + step.text).join("\n")),
    el("p", "", scenario.reason),
    ...findings.map((finding) => drawFinding(finding, timeline)),
    scenario.rows.length > 0 ? timeline.element : "",
    scenario.output?.length ? el("pre", "", scenario.output.join("\n")) : "",
    scenario.checked ? el("pre", "", scenario.checked) : "",
    scenario.repeat ? el("pre", "", `Repeat: ${scenario.repeat}`) : "",
  ];
}

/** @type {Scenario[]} */
const scenarios = JSON.parse(document.getElementById("data")?.textContent ?? "[]");
const ranks = ["failed", "inconclusive", "known to fail", "skipped", "passed"];
scenarios.sort((a, b) => ranks.indexOf(a.status) - ranks.indexOf(b.status)).forEach((scenario, index) => {
  const card = el("details", "card", el("summary", "",
    el("span", `status ${scenario.status}`, scenario.status), el("b", "", scenario.name),
    el("span", "muted", `${scenario.location} · ${scenario.duration}`)));
  card.addEventListener("toggle", () => card.append(...drawDetails(scenario)), { once: true });
  card.open = index === 0 && (scenario.status !== "passed" || scenarios.length === 1);
  document.getElementById("scenarios")?.append(card);
});
