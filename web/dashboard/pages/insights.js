/** @import { CheckFigures, Insights, QueueGlance, Reason } from "../api/types.js" */
/** @import { Action } from "../parts/dialog.js" */
import { reasonMeanings, setPolicy, showInsights } from "../api/generated.js";
import { ask } from "../api/request.js";
import { may } from "../api/session.js";
import { useAnswer } from "../api/use_live.js";
import { day, minute, now } from "../lib/clock.js";
import { count, duration, label, number, percent } from "../lib/format.js";
import { html } from "../lib/html.js";
import { quarantineBadge } from "../parts/badges.js";
import { columnChart, numberColumn, ranking, shareBar } from "../parts/charts.js";
import { actionButton } from "../parts/dialog.js";
import { reasonField } from "../parts/forms.js";
import { facts, loaded, panel, table, useTitle } from "../parts/layout.js";
import { bucketOf, chosenPeriod, periodCovering, periodPicker } from "../parts/period.js";

/** @param {number} amount */
const seconds = (amount) => duration(amount * 1000);

const timeUnits = [1, 60, 3600, 86_400];

/** @param {{queue: QueueGlance}} props */
export function InsightsPage({ queue }) {
  useTitle(`Insights of ${queue.name}`);
  const period = chosenPeriod(Math.min(periodCovering(now() - Date.parse(queue.createdAt)), 7 * day));
  const load = (/** @type {AbortSignal} */ signal) => {
    // Buckets start on the local clock's round times, so that they stay put from one answer to the next.
    const [bucket, zone] = [bucketOf(period), new Date().getTimezoneOffset() * minute];
    const since = new Date(Math.ceil((now() - period - zone) / bucket) * bucket + zone).toISOString();
    return ask(showInsights, { queue: queue.name, since, bucketSeconds: bucket / 1000 }, signal);
  };
  const answer = useAnswer(load, String(period), { queue: queue.name, paceMs: 3000, idleMs: 60_000 });
  const analytics = answer.data?.queue?.analytics;
  return html`
    ${panel(
      { id: "totals", title: "In all", tools: periodPicker(period) },
      loaded(answer, () => analytics && totals(analytics)),
    )}
    ${analytics && html`<div class="halves">${charts(analytics)}${causes(analytics)}${checks(queue, analytics.checks)}</div>`}`;
}

/** @param {Insights} analytics */
function totals({ totals: all }) {
  const written = (/** @type {number | null} */ value, /** @type {(value: number) => string} */ write) => (value === null ? "–" : write(value));
  const ratio = (/** @type {number} */ value) => value.toFixed(1);
  const entries = facts([
    ["Landed", number(all.landed)],
    ["Ejected", number(all.ejected)],
    ["Median wait", written(all.medianWaitSeconds, seconds)],
    ["95% waited under", written(all.p95WaitSeconds, seconds)],
    ["Landed per run", written(all.landedPerRun, ratio)],
    ["Landed per push", written(all.landedPerLanding, ratio)],
    ["CI time wasted", written(all.wastedShare, percent)],
    ["Bypass rate", written(all.bypassRate, percent)],
  ]);
  return html`<div class="figures">${entries}</div>`;
}

/** @param {Insights} analytics */
function charts({ buckets, bucketSeconds }) {
  const note = `Per ${seconds(bucketSeconds)}`;
  const waits = columnChart(buckets, bucketSeconds, {
    measures: [
      { name: "Median", of: (bucket) => bucket.medianWaitSeconds },
      { name: "95th percentile", of: (bucket) => bucket.p95WaitSeconds },
    ],
    overlapping: true,
    write: seconds,
    units: timeUnits,
    whenEmpty: "Nothing landed in this period.",
  });
  const throughput = columnChart(buckets, bucketSeconds, {
    measures: [
      { name: "Landed", of: (bucket) => bucket.landed },
      { name: "Ejected", of: (bucket) => bucket.ejected },
    ],
    write: number,
    units: [1],
    whenEmpty: "Nothing landed or was ejected in this period.",
  });
  const ciTime = columnChart(buckets, bucketSeconds, {
    measures: [
      { name: "Gave a result", of: (bucket) => bucket.ciSeconds - bucket.wastedCiSeconds },
      { name: "Wasted", of: (bucket) => bucket.wastedCiSeconds },
    ],
    write: seconds,
    units: timeUnits,
    whenEmpty: "No check ran in this period.",
  });
  return [
    panel({ id: "waits", title: "Wait to land", note }, waits),
    panel({ id: "throughput", title: "Throughput", note }, throughput),
    panel({ id: "ci-time", title: "CI time", note }, ciTime),
  ];
}

/** @param {Insights} analytics */
function causes({ failureCauses, wasteCauses }) {
  const named = (/** @type {Reason} */ reason) => ({ name: label(reason), meaning: reasonMeanings[reason] });
  const waste = wasteCauses.map(({ reason, runs, ciSeconds }) => ({
    ...named(reason),
    value: ciSeconds,
    written: `${seconds(ciSeconds)} in ${count(runs, "run")}`,
  }));
  const failures = failureCauses.map(({ reason, ejected }) => ({ ...named(reason), value: ejected, written: number(ejected) }));
  return [
    panel({ id: "waste", title: "Why CI time was wasted" }, ranking(waste, "None was wasted in this period.")),
    panel({ id: "failures", title: "Why changes were ejected" }, ranking(failures, "None was ejected in this period.")),
  ];
}

/**
 * @param {QueueGlance} queue
 * @param {CheckFigures[]} rows
 */
function checks(queue, rows) {
  const required = (/** @type {CheckFigures} */ row) => queue.policy.checks.find(({ name }) => name === row.name);
  const flakiest = Math.max(1, ...rows.map((row) => row.suspectedFlaky));
  const control = (/** @type {CheckFigures} */ row) => {
    const check = required(row);
    return check && !queue.archived && may("admin") && actionButton(quarantineAction(queue, check), "small plain");
  };
  const body = table(
    rows,
    (row) => row.name,
    [
      {
        title: "Check",
        cell: (row) => html`<strong>${row.name}</strong> ${required(row)?.quarantined && quarantineBadge()}${shareBar(row.suspectedFlaky / flakiest)}`,
      },
      numberColumn("Flaky", (row) => number(row.suspectedFlaky)),
      numberColumn("Failed", (row) => number(row.deterministic)),
      numberColumn("Not run", (row) => number(row.infrastructure)),
      numberColumn("Runs", (row) => number(row.runs)),
      numberColumn("Time", (row) => seconds(row.ciSeconds)),
      { title: "Actions", kind: "actions", cell: control },
    ],
    "No check ran in this period.",
  );
  return panel({ id: "flaky", title: "Flaky checks", note: "A flake failed, and the same changes then passed" }, body);
}

/**
 * @param {QueueGlance} queue
 * @param {{name: string, quarantined: boolean}} check
 * @returns {Action}
 */
const quarantineAction = (queue, { name, quarantined }) => ({
  verb: quarantined ? "Reinstate" : "Quarantine",
  subject: name,
  effect: `${quarantined ? "It must pass again before a change lands." : "It still runs and is recorded, but stops nothing."} Candidates are tested afresh.`,
  grave: !quarantined,
  fields: reasonField(),
  run: async (field) => {
    const policy = quarantined ? { unquarantineChecks: [name] } : { quarantineChecks: [name] };
    await ask(setPolicy, { input: { queue: queue.name, policy, reason: field("reason"), expectedVersion: queue.policy.version } });
    return `${name} is ${quarantined ? "required again" : "quarantined"}.`;
  },
});
