// One run: its findings, timeline, maps, threads and source, and what is selected among them.
/* exported RunView */
/* global make, button, panel, prose, diff, look, SheetView, diagramOf */

const SYNTAX = ['span', 'span.keyword', 'span.type', 'span.builtin', 'span.number', 'span.string', 'span.comment'];
const MOST_LISTED = 60;

class RunView {
  // While it is veiled, the maps show shapes, and nothing of what a step did.
  constructor(run, colourings, {isVeiled = false, hidesFindings = false, lesson = null} = {}) {
    Object.assign(this, {run, colourings, isVeiled, hidesFindings, colouring: run.opening.colouring, played: Infinity});
    this.maps = panel('maps');
    this.source = panel('source');
    this.threads = panel('threads');
    this.selected = panel('selected');
    this.selected.setAttribute('aria-live', 'polite');
    this.element = make('div.desk', make('div.side', lesson, !hidesFindings && this.findingsPanel(), this.selected),
                        make('div.stage', this.maps, make('div.below', this.source, this.threads)));
    look.redraw = () => this.redraw();
    this.goTo(run.opening.step, run.opening.thread);
    const root = !hidesFindings && run.findings.find((finding) => finding.where.file);
    if (root && !lesson) this.showLine(root.where);
    if (run.opening.plays && !isVeiled && this.view.playback) this.play();
  }

  findingsPanel() {
    const {run} = this;
    const cards = run.findings.map((finding) => {
      const show = () => {
        if (finding.step !== null) this.goTo(finding.step, finding.thread);
        this.showLine(finding.where);
      };
      const heading = [button('button.title', finding.message, show, 'Shows it on the map and in the code'),
                       make('small', [finding.follows ? 'follows from the above' : finding.where.text, finding.code]
                         .filter(Boolean).join(' · '))];
      if (finding.follows) return make('article.follows', heading);
      const fixes = finding.fixes.flatMap((fix) => [...prose(fix.text), diff(fix.diff)]);
      return make(`article.${finding.severity}`, heading, prose(finding.cause),
                  make('div.dim', prose(finding.first), fixes.length ? fixes : prose(finding.hint)),
                  finding.related.map((related) =>
                    button('button.link', `${related.where.text}: ${related.role}`, () => this.showLine(related.where))));
    });
    return panel('findings', 'Findings', make(`p.${run.verdict}`, run.summary),
                 run.failures.map((failure) => make('article.error', failure)), cards,
                 run.remarks.map((remark) => make('p.dim', remark)),
                 run.output && [make('h2', 'Output'), make('pre.output', run.output)]);
  }

  goTo(index, thread = null) {
    clearInterval(this.timer);
    this.step = this.run.steps.find((step) => step.index === index);
    this.view = (this.step && this.step.view) || {sheets: [], traces: [], blocks: [], notes: ['This step has no maps here.']};
    this.traces = new Map(this.view.traces);
    this.blocks = new Map(this.view.blocks);
    this.played = Infinity;
    this.showsHost = this.view.showsHost && !this.isVeiled;
    if (this.view.reduced && this.colouring === 'block') this.colouring = 'access';
    this.sheets = this.view.sheets.map((sheet) => new SheetView(sheet, this));
    this.threadSheet = this.view.threads && new SheetView(this.view.threads, this);
    this.threads.replaceChildren(make('h2', 'Threads'), this.threadSheet ? this.threadSheet.element : '');
    this.threads.hidden = !this.threadSheet;
    this.fillMaps();
    this.showLine((this.view.sites || []).find((site) => site.line) || (this.step ? this.step.where : {}));
    const [sheet, cell] = this.view.cell || [];
    this.select({sheet: this.sheets[sheet], cell, thread: thread === null && this.view.cell ?
      this.view.sheets[sheet].threads[cell] : thread});
  }

  moveStep(by) {
    const next = this.run.steps[this.run.steps.indexOf(this.step) + by];
    if (next) this.goTo(next.index);
  }

  fillMaps() {
    const {view} = this;
    const choice = (label, isOn, change, title) => button(isOn ? 'button.on' : 'button', label, () => {
      change();
      this.fillMaps();
      this.redraw();
    }, title);
    const offered = this.colourings.filter(([name]) => view.sheets.some((each) => each.shades[name] || each.paints[name]));
    const hasHost = view.diagram && !this.isVeiled;
    const timeline = make('nav.timeline', this.run.steps.map((step) => button(
      `button${step === this.step ? '.on' : ''}${step.faulty && !this.hidesFindings ? '.faulty' : ''}`, step.label,
      () => this.goTo(step.index), `${step.where.text} ([ and ] step through them)`)));
    this.maps.replaceChildren(make('div',
      make('nav', hasHost && choice('Host', this.showsHost, () => (this.showsHost = !this.showsHost), 'Where pointers lead'),
           offered.map(([name, label, meaning]) => choice(label, name === this.colouring && !this.showsHost, () => {
             this.colouring = name;
             this.showsHost = false;
           }, meaning)),
           [['−', 0.5], ['+', 2], ['Fit', 0]].map(([label, factor]) => button(
             'button', label, () => this.sheets.forEach((sheet) => sheet.zoom(factor)), 'Or the wheel, or two fingers'))),
      hasHost && this.showsHost ? diagramOf(view.diagram) : make('div.sheets', this.sheets.map((sheet) => sheet.element)),
      make('p.legend', make('i.idle'), 'not touched', make('i.padding'), 'padding', make('i.fault'), 'fault'),
      view.notes.map((note) => make('p.dim', note)), timeline, view.playback && !this.isVeiled && this.playBar()));
    requestAnimationFrame(() => {
      const current = timeline.querySelector('.on');
      if (current) timeline.scrollLeft = current.offsetLeft - timeline.offsetLeft - 40;
    });
  }

  playBar() {
    const {steps, unit} = this.view.playback;
    this.slider = Object.assign(make('input'), {type: 'range', min: 0, max: steps, title: 'One order that a GPU may take'});
    this.slider.value = Math.min(this.played, steps);
    this.slider.oninput = () => {
      clearInterval(this.timer);
      this.playTo(Number(this.slider.value));
    };
    return make('nav', button('button', `Play by ${unit}`, () => this.play()), this.slider);
  }

  play() {
    const {steps} = this.view.playback;
    clearInterval(this.timer);
    this.playTo(0);
    this.timer = setInterval(() => this.playTo(this.played + Math.ceil(steps / 100)), Math.max(4000 / steps, 50));
  }

  playTo(step) {
    this.slider.value = step;
    this.played = step < this.view.playback.steps ? step : Infinity;
    if (this.played === Infinity) clearInterval(this.timer);
    this.redraw();
  }

  showLine({file, line}) {
    const {sources, findings} = this.run;
    const source = sources.find(({name}) => name === file) || this.shownSource || sources[0];
    this.source.hidden = !source;
    if (!source) return;
    if (source !== this.shownSource) {
      this.lines = source.lines.map((pieces, n) =>
        make('div', make('i', String(n + 1)), pieces.map(([kind, text]) => make(SYNTAX[kind], text))));
      for (const {where, severity, follows} of this.hidesFindings ? [] : findings) {
        if (where.file === source.name && !follows && this.lines[where.line - 1])
          this.lines[where.line - 1].classList.add(severity);
      }
      this.code = make('pre.code');
      const first = source.lines.findIndex((pieces) => pieces.length);
      for (const element of this.lines.slice(Math.max(first, 0))) this.code.append(element);
      this.source.replaceChildren(make('nav', sources.map((each) =>
        button(each === source ? 'button.on' : 'button', each.label, () => this.showLine({file: each.name})))), this.code);
      this.shownSource = source;
    }
    if (this.shownLine) this.shownLine.classList.remove('on');
    const element = this.shownLine = source.name === file && this.lines[line - 1];
    if (!element) return;
    element.classList.add('on');
    requestAnimationFrame(() => (this.code.scrollTop = element.offsetTop - this.code.clientHeight / 2));
  }

  pickOf(sheet, cell) {
    return cell === null ? {} : {sheet, cell, thread: sheet.sheet.threads[cell]};
  }

  pointAt(sheet, cell) {
    if (!this.isVeiled) this.describe(cell === null ? this.pick : this.pickOf(sheet, cell));
  }

  choose(sheet, cell) {
    this.select(this.pickOf(sheet, cell));
  }

  select(pick) {
    this.pick = this.isVeiled ? {} : pick;
    this.marks = new Map([...this.sheets, this.threadSheet].map((sheet) => [sheet, new Map()]));
    const {thread, sheet, cell} = this.pick, trace = this.traces.get(thread);
    // Without its trace, a thread lights the cells that name it.
    for (const each of thread !== null && thread >= 0 ? [this.threadSheet, ...(trace ? [] : this.sheets)] : []) {
      if (each) each.sheet.threads.forEach((other, at) => other === thread && this.marks.get(each).set(at, 'text'));
    }
    for (const [site, , , cells] of trace || []) {
      for (const [number, at] of cells) {
        const marks = this.marks.get(this.sheets[number]);
        if (marks.get(at) !== 'note') marks.set(at, this.view.sites[site].moved ? 'note' : 'text');
      }
    }
    if (sheet) this.marks.get(sheet).set(cell, 'accent');
    this.describe(this.pick);
    this.redraw();
  }

  chosenIn(sheet) {
    return this.pick.sheet === sheet ? this.pick.cell : null;
  }

  marksIn(sheet) {
    return this.marks.get(sheet) || [];
  }

  describe({sheet, cell, thread}) {
    const parts = [];
    const fact = (label, value, name) => parts.push(make('p.fact', make('span', label), make(`code.${name}`, value)));
    const isElement = sheet && sheet !== this.threadSheet;
    if (isElement) {
      const {places, values, columns, rows, width} = sheet.sheet;
      parts.push(make('h3', places[cell] || `From column ${columns[cell % width]}, row ${rows[Math.floor(cell / width)]}`));
      if (values[cell]) fact('Value', values[cell], 'value');
    }
    if (thread !== null && thread >= 0) {
      const {members} = this.view;
      fact(isElement ? (sheet.isWritten(cell) ? 'Written by' : 'Read by') : 'Thread',
           `${this.blocks.get(Math.floor(thread / members.length))} ${members[thread % members.length]}`.trim(), 'thread');
      const trace = this.traces.get(thread) || [];
      for (const [site, place, fault] of trace.slice(0, MOST_LISTED)) {
        parts.push(make('p.fact', button('button.link', this.view.sites[site].text, () => this.showLine(this.view.sites[site])),
                        make(fault ? 'code.error' : 'code', `${place} ${fault}`)));
      }
      if (trace.length > MOST_LISTED) parts.push(make('p.dim', `and ${trace.length - MOST_LISTED} more`));
    }
    if (!parts.length)
      parts.push(make('p.dim', 'Point at an element for its thread. Choose it to light all that the thread touched.'));
    this.selected.replaceChildren(make('h2', 'Selected'), ...parts);
  }

  redraw() {
    for (const sheet of [...this.sheets, this.threadSheet]) if (sheet) sheet.draw();
  }
}
