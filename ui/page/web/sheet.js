// Draws a sheet of cells on a canvas that zooms and pans. ui/page/sheet.cpp has worked out every cell.
/* exported SheetView */
/* global make, look */

const PRESENT = 1, TOUCHED = 2, WRITTEN = 4, FAULTY = 8, IN_PADDING = 16, DIMMED = 32;
const code = (text, at) => text.charCodeAt(at) - 48;

class SheetView {
  // `owner` says what is lit and how cells are coloured, and hears what is pointed at.
  constructor(sheet, owner) {
    this.sheet = sheet;
    this.owner = owner;
    this.margin = sheet.rows.length ? {x: 14 + 7 * sheet.rows[sheet.rows.length - 1].length, y: 20} : {x: 4, y: 4};
    this.widestValue = sheet.values.reduce((widest, value) => Math.max(widest, value.length), 0);
    this.fingers = new Map();
    this.canvas = Object.assign(make('canvas'), {tabIndex: 0, view: this});
    this.canvas.setAttribute('aria-label', sheet.caption);
    this.canvas.style.aspectRatio = `${Math.max(sheet.width, 12) + 3} / ${sheet.height + 2}`;
    this.element = make('figure', make('figcaption', sheet.caption, sheet.notes.map((note) => make('small', note))),
                        this.canvas);
    this.listen();
    new ResizeObserver(() => this.fit()).observe(this.canvas);
  }

  isWritten(cell) {
    return (code(this.sheet.flags, cell) & WRITTEN) !== 0;
  }

  fit() {
    const {sheet, canvas, margin} = this;
    const room = {x: canvas.clientWidth - margin.x - 4, y: canvas.clientHeight - margin.y - 4};
    this.least = this.scale = Math.max(Math.min(room.x / sheet.width, room.y / sheet.height, 52), 0.001);
    this.x = margin.x + (room.x - sheet.width * this.scale) / 2;
    this.y = margin.y;
    canvas.classList.remove('zoomed');
    this.draw();
  }

  zoom(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const scale = Math.min(this.scale * factor, 120);
    if (scale <= this.least) return this.fit();
    this.x = x - (x - this.x) * scale / this.scale;
    this.y = y - (y - this.y) * scale / this.scale;
    this.scale = scale;
    this.canvas.classList.add('zoomed');
    this.draw();
  }

  centreOf(cell) {
    return {x: this.x + (cell % this.sheet.width + 0.5) * this.scale,
            y: this.y + (Math.floor(cell / this.sheet.width) + 0.5) * this.scale};
  }

  cellAt(column, row) {
    const {width, height, flags} = this.sheet;
    const isInside = column >= 0 && column < width && row >= 0 && row < height;
    return isInside && code(flags, row * width + column) & PRESENT ? row * width + column : null;
  }

  listen() {
    const {canvas, fingers, owner} = this;
    const placeOf = (event) => ({x: event.offsetX, y: event.offsetY});
    const cellUnder = ({x, y}) =>
      this.cellAt(Math.floor((x - this.x) / this.scale), Math.floor((y - this.y) / this.scale));
    let travel = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      travel = fingers.set(event.pointerId, placeOf(event)).size > 1 ? Infinity : 0;
    };
    canvas.onpointermove = (event) => {
      const now = placeOf(event), before = fingers.get(event.pointerId);
      if (!before) return owner.pointAt(this, cellUnder(now));
      fingers.set(event.pointerId, now);
      travel += Math.hypot(now.x - before.x, now.y - before.y);
      const other = [...fingers.values()].find((finger) => finger !== now);
      const reach = (finger) => Math.max(Math.hypot(finger.x - other.x, finger.y - other.y), 1);
      if (other) return this.zoom(reach(now) / reach(before), other.x, other.y);
      if (this.scale === this.least) return;
      this.x += now.x - before.x;
      this.y += now.y - before.y;
      this.draw();
    };
    canvas.onpointerup = (event) => {
      if (fingers.delete(event.pointerId) && travel < 6) owner.choose(this, cellUnder(placeOf(event)));
    };
    canvas.onpointercancel = (event) => fingers.delete(event.pointerId);
    canvas.onpointerleave = () => owner.pointAt(this, null);
    canvas.ondblclick = () => this.fit();
    canvas.onwheel = (event) => {
      // Zooming out of a map that fits scrolls the page.
      if (event.deltaY > 0 && this.scale === this.least) return;
      event.preventDefault();
      this.zoom(event.deltaY < 0 ? 1.25 : 0.8, event.offsetX, event.offsetY);
    };
    canvas.onkeydown = (event) => this.press(event);
  }

  press(event) {
    const move = {ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1]}[event.key];
    const factor = {'+': 1.5, '=': 1.5, '-': 1 / 1.5, f: 0, F: 0}[event.key];
    if (event.ctrlKey || event.metaKey || (!move && factor === undefined)) return;
    event.preventDefault();
    const cell = this.owner.chosenIn(this);
    if (!move) return this.zoom(factor, ...(cell === null ? [] : Object.values(this.centreOf(cell))));
    const column = cell % this.sheet.width, row = Math.floor(cell / this.sheet.width);
    // A gap between slices or blocks is stepped over.
    const next = cell === null ? 0 : [1, 2].map((n) => this.cellAt(column + n * move[0], row + n * move[1]))
      .find((found) => found !== null);
    if (next === undefined) return;
    const {x, y} = this.centreOf(next);
    if (x < 0 || x > this.canvas.clientWidth) this.x += this.canvas.clientWidth / 2 - x;
    if (y < 0 || y > this.canvas.clientHeight) this.y += this.canvas.clientHeight / 2 - y;
    this.owner.choose(this, next);
  }

  flagsOf(cell) {
    const isToCome = this.owner.isVeiled || this.sheet.firstSteps[cell] > this.owner.played;
    return code(this.sheet.flags, cell) & (isToCome ? ~(TOUCHED | FAULTY) : ~0);
  }

  colourOf(cell, flags) {
    const {shades, paints} = this.sheet, {colouring, isVeiled} = this.owner, {colours} = look.theme;
    const paint = paints[colouring];
    if (paint && !isVeiled && paint[cell] >= 0) return `#${paint[cell].toString(16).padStart(6, '0')}`;
    if (flags & TOUCHED && !paint) return look.theme.shades[code(shades[colouring] || shades.block, cell)];
    return flags & IN_PADDING ? colours.padding : colours.untouched;
  }

  draw() {
    const {canvas} = this, pen = canvas.getContext('2d');
    if (!this.scale || !canvas.clientWidth) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, {font: '11px "JetBrains Mono", monospace', textAlign: 'center', textBaseline: 'middle'});
    const range = (start, room, count) =>
      [Math.max(Math.floor(-start / this.scale), 0), Math.min(Math.ceil((room - start) / this.scale), count)];
    const columns = range(this.x, canvas.clientWidth, this.sheet.width);
    const rows = range(this.y, canvas.clientHeight, this.sheet.height);
    this.scale < 5 ? this.drawImage(pen) : this.drawCells(pen, columns, rows);
    for (const [cell, colour] of this.owner.marksIn(this)) {
      const {x, y} = this.centreOf(cell), side = Math.max(this.scale - 1, 7);
      for (const [strokeStyle, lineWidth] of [[look.theme.colours.panel, 4], [look.theme.colours[colour], 2]])
        Object.assign(pen, {strokeStyle, lineWidth}).strokeRect(x - side / 2, y - side / 2, side, side);
    }
    if (this.sheet.rows.length) this.drawRulers(pen, columns, rows);
  }

  // A pixel for each cell, kept for as long as the colours stay.
  drawImage(pen) {
    const {width, height} = this.sheet, {colouring, isVeiled, played} = this.owner;
    const key = [look.theme.colours.panel, colouring, isVeiled, played].join();
    if (this.imageKey !== key) {
      const pixels = new ImageData(width, height), words = new DataView(pixels.data.buffer);
      this.faults = [];
      for (let cell = 0; cell < width * height; ++cell) {
        const flags = this.flagsOf(cell), opacity = flags & PRESENT ? (flags & DIMMED ? 70 : 255) : 0;
        words.setUint32(4 * cell, parseInt(this.colourOf(cell, flags).slice(1), 16) * 256 + opacity);
        if (flags & FAULTY) this.faults.push(cell);
      }
      this.image = Object.assign(make('canvas'), {width, height});
      this.image.getContext('2d').putImageData(pixels, 0, 0);
      this.imageKey = key;
    }
    pen.imageSmoothingEnabled = this.scale < 1;
    pen.drawImage(this.image, this.x, this.y, width * this.scale, height * this.scale);
    pen.fillStyle = look.theme.colours.fault;
    const side = Math.max(this.scale, 2);
    for (const {x, y} of this.faults.map(this.centreOf, this)) pen.fillRect(x - side / 2, y - side / 2, side, side);
  }

  drawCells(pen, columns, rows) {
    const {colours} = look.theme, side = this.scale - Math.min(this.scale / 8, 2);
    for (let row = rows[0]; row < rows[1]; ++row) {
      for (let column = columns[0]; column < columns[1]; ++column) {
        const cell = row * this.sheet.width + column, flags = this.flagsOf(cell), {x, y} = this.centreOf(cell);
        if (!(flags & PRESENT)) continue;
        const left = x - side / 2, top = y - side / 2;
        pen.globalAlpha = flags & DIMMED ? 0.3 : 1;
        pen.fillStyle = this.colourOf(cell, flags);
        pen.fillRect(left, top, side, side);
        if (flags & IN_PADDING) {
          Object.assign(pen, {strokeStyle: colours.hatch, lineWidth: 1}).beginPath();
          pen.moveTo(left, top + side);
          pen.lineTo(left + side, top);
          pen.stroke();
        }
        if (flags & FAULTY)
          Object.assign(pen, {strokeStyle: colours.fault, lineWidth: 2}).strokeRect(left + 1, top + 1, side - 2, side - 2);
        const value = this.sheet.values[cell], isShown = !this.owner.isVeiled && this.owner.played === Infinity;
        pen.fillStyle = flags & TOUCHED ? colours.ink : colours.dim;
        if (value && isShown && 7 * this.widestValue < side && side > 18 && !this.sheet.paints[this.owner.colouring])
          pen.fillText(value, x, y);
      }
    }
    pen.globalAlpha = 1;
  }

  drawRulers(pen, columns, rows) {
    const {sheet, margin, canvas, scale} = this;
    const left = Math.max(this.x, margin.x), top = Math.max(this.y, margin.y);
    const every = (room) => 2 ** Math.max(Math.ceil(Math.log2(room / scale)), 0);
    pen.fillStyle = look.theme.colours.panel;
    pen.fillRect(0, 0, canvas.clientWidth, top - 3);
    pen.fillRect(0, 0, left - 3, canvas.clientHeight);
    pen.fillStyle = look.theme.colours.dim;
    for (let column = columns[0]; column < columns[1]; ++column) {
      const {x} = this.centreOf(column);
      if (column % every(44) === 0 && x >= left) pen.fillText(sheet.columns[column], x, top - 10);
    }
    pen.textAlign = 'right';
    for (let row = rows[0]; row < rows[1]; ++row) {
      const {y} = this.centreOf(row * sheet.width);
      if (row % every(15) === 0 && y >= top) pen.fillText(sheet.rows[row], left - 7, y);
    }
  }
}
