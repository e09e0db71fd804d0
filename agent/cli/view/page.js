// Draws the JSON of report_page.c. Durations are in ns, and points in time in ms of uptime.
// Users' names reach the page only as text nodes, and never reach the chart library.
'use strict';

const run = JSON.parse(document.getElementById('data').textContent);
const charts = [];
const byId = id => document.getElementById(id);
const themeColor = name => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function inUnits(amount, units) {
  if (amount === null) return '–';
  const [name, size] = units.find(([, least]) => amount >= least) ?? units.at(-1);
  const scaled = amount / size;
  return amount === 0 ? '0' : `${scaled < 100 ? Number(scaled.toPrecision(3)) : Math.round(scaled)} ${name}`;
}

const duration = ns =>
  inUnits(ns, [['h', 3.6e12], ['min', 6e10], ['s', 1e9], ['ms', 1e6], ['µs', 1e3], ['ns', 1]]);
const bytes = count =>
  inUnits(count, [['TiB', 2 ** 40], ['GiB', 2 ** 30], ['MiB', 2 ** 20], ['KiB', 2 ** 10], ['B', 1]]);
const percent = value => `${value.toFixed(1)}%`;
const share = (part, whole) => (whole > 0 ? percent(100 * part / whole) : '–');
const dateOf = uptimeMs => new Date(run.origin + uptimeMs);
const stamp = date => date.toISOString().replace('T', ' ').slice(0, 19);
const clock = date => date.toISOString().slice(11, 23);
const fact = key => run.facts.find(item => item.key === key)?.value;

function swatch(color) {
  const node = element('i', 'swatch');
  node.style.background = `var(${color})`;
  return node;
}

function meter(part, whole) {
  const fill = element('div', '');
  fill.style.width = `${whole > 0 ? Math.min(100, 100 * part / whole) : 0}%`;
  return element('div', 'meter', fill);
}

let zooming = false;

function zoomAll(dateWindow) {
  if (zooming) return;
  zooming = true;
  charts.forEach(({graph}) => graph.updateOptions({dateWindow}));
  byId('unzoom').hidden = dateWindow === null;
  zooming = false;
}

// A step's value holds from its start to its end, so the last one needs a closing point.
function chartRows(series) {
  const row = (uptimeMs, i) => [dateOf(uptimeMs), ...series.map(({values}) => values[i])];
  const rows = run.steps.map((step, i) => row(i === 0 ? run.from : run.steps[i - 1].end, i));
  return [...rows, row(run.to, run.steps.length - 1)];
}

function markEvents(canvas, area, graph, events) {
  canvas.fillStyle = themeColor('--alarm');
  events.forEach(event => canvas.fillRect(graph.toDomXCoord(run.origin + event.at) - 1, area.y, 2, area.h));
}

// Each series is {name, color, values, whole, dashed}; `whole` is its legend's text at rest.
function addChart(parent, series, {format = percent, tick = value => `${+value.toPrecision(4)}%`, stacked = false, events = []}) {
  const legend = element('div', 'legend');
  const plot = element('div', 'plot');
  parent.append(legend, plot);
  const showLegend = step => legend.replaceChildren(
    ...series.map(({name, color, values, whole}) =>
      element('span', '', swatch(color), name, element('b', '', step === undefined ? whole : format(values[step])))),
    element('span', 'muted', step === undefined ? '' : `until ${clock(dateOf(run.steps[step].end))}`));
  showLegend();

  // The library stacks its last series at the bottom.
  const drawn = stacked ? [...series].reverse() : series;
  const colors = () => ({
    colors: drawn.map(({color}) => themeColor(color)),
    gridLineColor: themeColor('--line'),
    axisLineColor: themeColor('--line'),
  });
  const graph = new Dygraph(plot, chartRows(drawn), {
    ...colors(),
    labels: ['time', ...drawn.map((_, i) => `s${i}`)],
    series: Object.fromEntries(drawn.map(({dashed}, i) =>
      [`s${i}`, dashed ? {fillGraph: false, strokePattern: [5, 4]} : {}])),
    labelsUTC: true,
    legend: 'never',
    stackedGraph: stacked,
    stepPlot: true,
    fillGraph: true,
    fillAlpha: stacked ? 0.75 : 0.25,
    strokeWidth: stacked ? 0 : 1.25,
    includeZero: true,
    gridLineWidth: 1,
    axisLabelFontSize: 11,
    axes: {x: {drawGrid: false, pixelsPerLabel: 70}, y: {axisLabelFormatter: value => (value > 0 ? tick(value) : ''), axisLabelWidth: 44, pixelsPerLabel: 26}},
    highlightCallback: (event, x, points, row) => showLegend(Math.min(row, run.steps.length - 1)),
    unhighlightCallback: () => showLegend(),
    zoomCallback: (from, to) => zoomAll(graph.isZoomed('x') ? [from, to] : null),
    underlayCallback: (canvas, area, self) => markEvents(canvas, area, self, events),
  });
  charts.push({graph, colors});
}

// Each column is [heading, row => content].
function addTable(parent, rows, columns) {
  const table = element('table', '',
    element('tr', '', ...columns.map(([heading]) => element('th', '', heading))),
    ...rows.map(row => {
      const line = element('tr', '', ...columns.map(([, content]) => element('td', '', ...[content(row)].flat())));
      line.title = row.name;
      return line;
    }));
  parent.append(table);
  if (rows.length > 8) {
    const more = element('button', '', `Show ${rows.length}`);
    more.onclick = () => { table.classList.add('all'); more.remove(); };
    parent.append(more);
  }
}

const shareColumn = whole => ['share', row => [meter(row.cpu, whole), element('span', '', share(row.cpu, whole))]];

function showOverview() {
  const [headline, figures] = run.cause.split(': ');
  byId('headline').textContent = headline;
  byId('verdict').textContent = `${figures[0].toUpperCase()}${figures.slice(1)}\n${run.busiest}`;
  byId('subject').textContent = [fact('pid') && `pid ${fact('pid')}`, fact('collector'),
    `${stamp(dateOf(run.from))} to ${stamp(dateOf(run.to))} UTC`].filter(Boolean).join('  ·  ');
  byId('notes').append(...run.notes.map(note => element('p', '', note)));
  const part = (title, i) => [title, share(run.parts[i], run.cpu), `of the CPU: ${duration(run.parts[i])}`];
  const tiles = [
    ['CPU', duration(run.cpu), `in ${duration(run.wall)}, ${share(run.cpu, run.wall)} of one core`],
    part('Application', 0), part('GC', 1), part('JIT', 2),
    ['GC pauses', share(run.pause, run.wall), `${run.pauses} pauses, longest ${duration(run.pauseMax)}`],
  ];
  if (run.containerThrottled > 0) {
    tiles.push(['Container quota', duration(run.containerThrottled), 'held back']);
  }
  byId('tiles').append(...tiles.map(([title, figure, detail]) =>
    element('div', 'tile', element('small', '', title), element('b', '', figure), element('small', '', detail))));
  byId('facts').append(...run.facts.flatMap(({key, value}) => [element('dt', '', key), element('dd', '', value)]));
}

function showBreakdown() {
  addChart(byId('breakdown'), run.partTitles.map((name, part) => ({
    name,
    color: `--c${part}`,
    values: run.steps.map(step => 100 * step.parts[part] / step.wall),
    whole: share(run.parts[part], run.wall),
  })), {stacked: true});
  addChart(byId('pauses'), [
    {name: 'per second', color: '--c1', values: run.steps.map(step => 1e9 * step.pause / step.wall), whole: duration(1e9 * run.pause / run.wall)},
    {name: 'longest', color: '--c4', values: run.steps.map(step => step.pauseMax), whole: duration(run.pauseMax), dashed: true},
  ], {format: duration, tick: ns => (ns >= 1e3 ? duration(ns) : '')});
}

function showThreads() {
  const charted = run.pools.filter(pool => pool.series);
  if (charted.length > 0) {
    addChart(byId('pool-chart'), charted.map((pool, i) =>
      ({name: pool.name, color: `--c${i}`, values: pool.series, whole: share(pool.cpu, run.wall)})), {stacked: true});
  }
  const columns = heading => [
    [heading, row => [row.name, element('small', '', row.kind === 'app' ? '' : row.kind)]],
    ['allocated', row => bytes(row.alloc)],
    ['CPU', row => duration(row.cpu)],
    shareColumn(run.threadsCpu),
  ];
  addTable(byId('pools'), run.pools, columns('pool'));
  addTable(byId('threads'), run.threads, columns('thread'));
}

function showMethods() {
  if (run.methods.length === 0) {
    byId('methods').append(element('p', 'muted', 'This run has no samples. The agent option “methods” takes them.'));
    return;
  }
  addTable(byId('methods'), run.methods, [
    ['method', row => [row.name.split('.').slice(-2).join('.'), element('small', '', row.account)]],
    ['with callees', row => duration(row.total)],
    ['self', row => duration(row.cpu)],
    shareColumn(run.sampled),
  ]);
}

function eventNode(event, withAccount) {
  const amount = {alloc: bytes, 'max-threads': String}[event.limit] ?? duration;
  const figures = event.used === null || event.allowed === null ? event.limit
    : `${event.limit} ${amount(event.used)} of ${amount(event.allowed)}`;
  const thread = event.account.endsWith(`/${event.thread}`) ? '' : event.thread;
  const words = [withAccount && event.account, figures, thread, event.action].filter(Boolean).join(' · ');
  const title = [`${clock(dateOf(event.at))} `, element('b', '', event.type), ` ${words}`];
  return event.detail === '' ? element('div', 'event', ...title)
    : element('details', 'event', element('summary', '', ...title), element('pre', '', event.detail));
}

function showAccount(account) {
  const events = run.events.filter(event => event.account === account.name);
  const forLife = account.limit !== null && account.refill === null;
  const usage = [
    forLife ? `${duration(account.total)} of ${duration(account.limit)}` : `${duration(account.cpu)} of CPU`,
    account.limit !== null && !forLife && `${duration(account.limit)} allowed every ${duration(account.refill)}`,
    account.throttled > 0 && `paused for ${duration(account.throttled)}`,
    account.alloc > 0 && `${bytes(account.alloc)} allocated`,
    account.exceeded > 1 && `exceeded ${account.exceeded} times`,
  ];
  const card = element('section', account.exceeded > 0 ? 'exceeded' : '',
    element('h3', '', element('span', '', account.name),
      element('small', 'state', account.exceeded > 0 && account.state !== 'spent' ? 'exceeded' : account.state)),
    element('small', '', usage.filter(Boolean).join(' · ')),
    forLife ? meter(account.total, account.limit) : '');
  byId('accounts').append(card);

  const series = [{name: 'CPU', color: '--c0', values: account.series, whole: share(account.cpu, run.wall)}];
  const addLimit = (name, value) =>
    series.push({name, color: '--c2', values: run.steps.map(() => value), whole: percent(value), dashed: true});
  if (account.rateHundredths !== null) addLimit('rate limit', account.rateHundredths / 100);
  if (account.limit !== null && account.refill > 0) addLimit('refill', 100 * account.limit / account.refill);
  addChart(card, series, {events});
  card.append(...events.map(event => eventNode(event, false)));
}

function showBudgets() {
  byId('budgets').hidden = run.accounts.length === 0;
  byId('account-count').textContent = [
    run.accounts.length < run.accountCount && `${run.accounts.length} of ${run.accountCount} accounts`,
    run.events.length < run.eventCount && `${run.events.length} of ${run.eventCount} events; events.csv has all`,
  ].filter(Boolean).join(' · ');
  run.accounts.forEach(showAccount);
  const others = run.events.filter(event => !run.accounts.some(account => account.name === event.account));
  byId('other-events').hidden = others.length === 0;
  byId('other-events').append(...others.map(event => eventNode(event, true)));
}

function setDark(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  charts.forEach(({graph, colors}) => graph.updateOptions(colors()));
}

const prefersDark = matchMedia('(prefers-color-scheme: dark)');
setDark(prefersDark.matches);
prefersDark.onchange = () => setDark(prefersDark.matches);
byId('theme').onclick = () => setDark(document.documentElement.dataset.theme !== 'dark');
byId('unzoom').onclick = () => charts.forEach(({graph}) => graph.resetZoom());
showOverview();
showBreakdown();
showThreads();
showBudgets();
showMethods();
