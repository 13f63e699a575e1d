// Opens the page: its heading, its theme, any table, and a run or a lesson.
/* global make, button, prose, unpack, look, RunView, LessonView */

async function openPage() {
  const head = await unpack(document.getElementById('head'));
  const packedRuns = document.querySelectorAll('script.run');
  const stage = make('main');
  let runView = null, latest = 0;

  const setTheme = (name) => {
    look.theme = head.themes[name];
    document.documentElement.style.colorScheme = name;
    for (const [key, colour] of Object.entries(look.theme.colours))
      document.documentElement.style.setProperty(`--${key}`, colour);
    look.redraw();
  };
  const toggleTheme = () => setTheme(look.theme === head.themes.dark ? 'light' : 'dark');
  const show = async (number, options) => {
    const turn = ++latest;
    stage.ariaBusy = true;
    const run = await unpack(packedRuns[number]);
    if (turn !== latest) return;
    if (runView) clearInterval(runView.timer);
    runView = new RunView(run, head.colourings, options);
    stage.replaceChildren(run.name ? make('h3', run.name) : '', runView.element);
    stage.ariaBusy = false;
  };
  const link = (text, page) => Object.assign(make('a', text), {href: `./${encodeURIComponent(page)}`});
  const rowOf = ({cells: [name, ...rest], verdict, page, run}) => make('tr',
    make('td', page ? link(name, page) : run === null ? name : button('button.link', name, () => show(run))),
    rest.map((cell, n) => make(n === 0 && rest.length > 1 ? `td.${verdict}` : 'td', cell)));

  setTheme(matchMedia('(prefers-color-scheme: light)').matches ? 'light' : 'dark');
  document.getElementById('unopened').replaceWith(
    make('header', head.index && link('All lessons', head.index), make('h1', head.title),
         make('div.dim', prose(head.summary)), button('button.theme', 'Theme', toggleTheme, 'Light or dark (L)')),
    head.rows.length ? make('section.table', make('table', make('tr', head.headings.map((text) => make('th', text))),
                                                  head.rows.map(rowOf))) : '',
    stage);
  const lesson = head.lesson && new LessonView(head.lesson, show);
  const failed = head.rows.find((row) => row.run !== null && row.verdict !== 'clean');
  if (!lesson && packedRuns.length) await show(failed ? failed.run : 0);

  document.onkeydown = (event) => {
    const {key} = event, turn = {PageDown: 1, PageUp: -1}[key], step = {']': 1, '[': -1}[key];
    if (event.ctrlKey || event.metaKey) return;
    if (key === 'l' || key === 'L') toggleTheme();
    if (runView && step) runView.moveStep(step);
    if (runView && key === 'Escape') runView.select({});
    if (lesson && /^[1-9]$/.test(key)) lesson.answer(Number(key) - 1);
    if (!lesson || !turn) return;
    event.preventDefault();
    lesson.turn(turn);
  };
}

openPage();
