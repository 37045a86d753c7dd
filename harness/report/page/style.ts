import { html } from '../html.ts';

/** The page's policy allows this sheet by its hash, and no `style` attribute. */
export const style = html`
:root {
  --paper: #faf8f4; --card: #fff; --text: #23252b; --quiet: #666a73; --rule: #e4e0d7; --well: #f2efe8;
  --good: #2f7d5b; --bad: #b5521c; --ink: #4666a3; --odd: #8b62ad; --idle: #a3a59f;
  --plus: #dff1e3; --minus: #fbe5de;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --paper: #14161b; --card: #1a1d24; --text: #e3e4e8; --quiet: #999eaa; --rule: #2b2f39; --well: #20242c;
    --good: #68bd93; --bad: #ec9a62; --ink: #8aa8e0; --odd: #b999d6; --idle: #666c79;
    --plus: #1b3328; --minus: #3d2522;
  }
}
* { box-sizing: border-box; min-width: 0 }
html { background: var(--paper); color: var(--text); -webkit-text-size-adjust: 100% }
body {
  max-width: 58rem; margin: 0 auto; padding: 3.5rem 1.5rem; overflow-wrap: anywhere;
  font: 15px/1.55 system-ui, -apple-system, "Segoe UI", Roboto, sans-serif; font-variant-numeric: tabular-nums;
}
h1, h2, dd { font-family: "Iowan Old Style", Charter, Georgia, serif; font-weight: 400; line-height: 1.2 }
h1 { margin: .4rem 0 .6rem; font-size: clamp(1.8rem, 6vw, 2.7rem); letter-spacing: -.015em }
h2 { margin: 0 0 1rem; font-size: 1.45rem }
h2 span { margin-left: .2rem; color: var(--quiet) }
h3 { margin: 0 0 .3rem; font-size: 1rem; font-weight: 600 }
p { margin: .3rem 0 }
a { color: var(--ink); text-decoration: none }
a:hover { text-decoration: underline }
section, footer { margin-top: 3.5rem; scroll-margin-top: 1.5rem }
.quiet { color: var(--quiet); font-size: .84rem }
.note { margin: -.7rem 0 1rem }
.fact { display: inline-block }
.value { text-align: right; white-space: nowrap }

dl { display: flex; flex-wrap: wrap; gap: 1rem 3.5rem; margin: 1.8rem 0 1rem; padding: 1.1rem 0; border-block: 1px solid var(--rule) }
dd { margin: .1rem 0 0; font-size: 1.35rem }
nav { display: flex; flex-wrap: wrap; gap: .3rem 1.4rem; font-size: .9rem }

.merged { --tone: var(--good) }
.proposed, .ink { --tone: var(--ink) }
.failed, .bad_task, .invalid { --tone: var(--bad) }
.fault { --tone: var(--odd) }
.superseded, .rebuilt { --tone: var(--idle) }
rect.bad_task, .dot.bad_task { opacity: .5 }
.dot { display: inline-block; width: .55rem; height: .55rem; margin-right: .5rem; border-radius: 50%; background: var(--tone) }
.tag { display: inline-block; margin-left: .4rem; color: var(--tone, var(--quiet)); font-size: .8rem; font-weight: 400 }

article { padding: 1rem 0; border-top: 1px solid var(--rule) }
.card { margin: 1rem 0; padding: 1.2rem 1.4rem .8rem; border: 1px solid var(--rule); border-radius: 10px; background: var(--card) }
.reasons { margin: .4rem 0; padding-left: 1.1rem; font-size: .9rem }
.reasons ::marker { color: var(--bad) }
blockquote { margin: .5rem 0; padding-left: .9rem; border-left: 2px solid var(--rule); font-size: .9rem; white-space: pre-wrap }
.warning { color: var(--bad) }
code { font: .92em var(--mono) }
pre, .diff { margin: .6rem 0; border-radius: 6px; background: var(--well); font: 12px/1.6 var(--mono); white-space: pre-wrap; tab-size: 4 }
pre { padding: .7rem .9rem }
.command { border: 1px solid var(--rule); background: none; font-size: 13px; user-select: all }
.diff { overflow: hidden }
.diff div { min-height: 1.6em; padding: 0 .9rem 0 calc(.9rem + 1ch); text-indent: -1ch }
.diff .file { padding-block: .45rem; background: var(--rule); font-weight: 600 }
.hunk { color: var(--quiet) }
.plus { background: var(--plus) }
.minus { background: var(--minus) }

summary { cursor: pointer }
.fold > summary { width: fit-content; padding: .2rem 0; color: var(--ink); font-size: .86rem }
article > .fold:not([open]) { display: inline-block; margin-right: 1.3rem }
.fold .fold { margin-left: 1rem }
section > .fold { border-top: 1px solid var(--rule) }
section > .fold > summary { padding: .6rem 0 }
.attempt { border-top: 1px solid var(--rule) }
.attempt > summary { display: grid; grid-template-columns: 3rem 1fr auto 4.5rem; gap: 0 .8rem; align-items: baseline; padding: .45rem 0; list-style: none; font-size: .92rem }
.attempt > summary::-webkit-details-marker { display: none }
.attempt > summary:hover { background: var(--well) }
.attempt > div { padding: 0 0 .9rem 3.8rem; scroll-margin-top: 5rem }

svg { display: block; width: 100%; height: 18px; overflow: visible }
rect, circle { fill: var(--tone) }
line { stroke: var(--rule) }
text { fill: var(--quiet); font-size: 11px; text-anchor: middle }
.band { opacity: .25 }
.timeline { display: grid; grid-template-columns: fit-content(32%) 1fr; gap: 0 1rem; align-items: center; font-size: .84rem }
.timeline > span { overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
.timeline svg { height: 24px }
.timeline a:hover rect { stroke: var(--text) }
.lanes { gap: 0 }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1.3rem; margin-top: .8rem; color: var(--quiet); font-size: .84rem }
.charts { display: grid; grid-template-columns: 1fr 1fr; gap: 2.2rem 3.5rem }
figure { margin: 0 }
.chart { display: grid; grid-template-columns: fit-content(42%) 1fr auto; gap: .35rem .9rem; align-items: center; margin: .7rem 0; font-size: .88rem }

@media (max-width: 44rem) {
  body { padding: 2rem 1.1rem }
  dl { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
  nav { column-gap: .9rem; font-size: .84rem }
  .card { padding: 1rem 1rem .5rem }
  .charts { grid-template-columns: 1fr }
  .timeline { padding-right: .6rem }
  .attempt > summary { grid-template-columns: 2.6rem 1fr auto }
  .attempt > summary > :nth-child(3) { grid-area: 2 / 2; padding-left: 1.05rem }
  .attempt > div { padding-left: 0 }
}
`;
