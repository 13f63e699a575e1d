// The host's variables beside the device's buffers, with an arrow for each pointer.
/* exported diagramOf */
/* global make */

const SIDES = ['The host\'s variables', 'The host\'s heap', 'Nowhere', 'The device'];

function diagramOf(diagram) {
  const boxes = diagram.boxes.map((box) =>
    make('div.box', make('code', box.name), make('small', box.detail), box.members.map((name) => make('pre', name))));
  const call = make('code.call', diagram.call);
  const columns = SIDES.map((title, side) => {
    const own = boxes.filter((_, n) => diagram.boxes[n].side === side);
    return own.length > 0 && make('div', make('h2', title), own);
  });
  const canvas = make('canvas');
  const legend = diagram.arrows.filter((arrow) => arrow.label).map((arrow) =>
    make(arrow.wrong ? 'p.error' : 'p.dim', `${arrow.label}: ${diagram.boxes[arrow.to[0]].name}`));
  const element = make('div.diagram', canvas, call, make('div.sides', columns), legend);
  const placeOf = (end) =>
    (!end ? call : end[1] === null ? boxes[end[0]] : boxes[end[0]].children[2 + end[1]]).getBoundingClientRect();

  const draw = () => {
    const frame = element.getBoundingClientRect(), pen = canvas.getContext('2d');
    Object.assign(canvas, {width: frame.width * devicePixelRatio, height: frame.height * devicePixelRatio});
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.translate(-frame.x, -frame.y);
    for (const arrow of diagram.arrows) {
      const from = placeOf(arrow.from), to = placeOf(arrow.to), y = to.y + to.height / 2;
      const isLeftward = arrow.from !== null && from.left > to.right;
      const start = [isLeftward || !arrow.from ? from.left : from.right, from.y + from.height / 2];
      const way = !arrow.from || from.right < to.left ? 1 : -1, x = way > 0 ? to.left : to.right;
      const colour = getComputedStyle(element).getPropertyValue(arrow.wrong ? '--fault' : '--accent');
      Object.assign(pen, {strokeStyle: colour, lineWidth: 2}).beginPath();
      pen.moveTo(...start);
      pen.bezierCurveTo(x - 50 * way, start[1], x - 50 * way, y, x, y);
      pen.moveTo(x - 8 * way, y - 5);
      pen.lineTo(x, y);
      pen.lineTo(x - 8 * way, y + 5);
      pen.stroke();
    }
  };
  new ResizeObserver(draw).observe(element);
  return element;
}
