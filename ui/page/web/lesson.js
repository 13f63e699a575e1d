// A lesson: its steps and questions, then its task with the hints and the solution.
/* exported LessonView */
/* global make, button, panel, prose, diff */

class LessonView {
  // show(number, options) puts that run on the page.
  constructor(lesson, show) {
    Object.assign(this, {lesson, show, page: 0, chosen: [], hints: 0, isSolved: false});
    this.update();
  }

  isOpen(page) {
    const step = this.lesson.steps[page];
    return Boolean(step) && step.answers.length > 0 && this.chosen[page] === undefined;
  }

  answer(index) {
    if (!this.isOpen(this.page) || index >= this.lesson.steps[this.page].answers.length) return;
    this.chosen[this.page] = index;
    this.update();
  }

  turn(by) {
    if (by > 0 && this.isOpen(this.page)) return this.answer(this.lesson.steps[this.page].correct);
    this.page = Math.min(Math.max(this.page + by, 0), this.lesson.steps.length);
    this.update();
  }

  stepParts(step) {
    const chosen = this.chosen[this.page], isOpen = this.isOpen(this.page);
    const answers = step.answers.map((text, n) => {
      if (isOpen) return button('button.answer', `${n + 1}  ${text}`, () => this.answer(n));
      if (n === step.correct) return make('p.answer.clean', `✓  ${text}`);
      return n === chosen && make('p.answer.none', `×  ${text}`);
    });
    return [...prose(step.text), ...answers, chosen !== undefined && make('div.reveal', prose(step.reveal))];
  }

  taskParts(task) {
    const marked = (sign, text) => text.split('\n').map((line) => `${sign} ${line.trim()}`).join('\n');
    const change = (values) => () => Object.assign(this, values).update();
    if (this.isSolved) {
      return [...prose(task.text), ...task.solution.map(({find, put}) => diff(`${marked('-', find)}\n${marked('+', put)}`)),
              ...prose(task.done), button('button.link', 'Take it back', change({isSolved: false}))];
    }
    return [...prose(task.text), ...task.hints.slice(0, this.hints).flatMap((hint) => prose(`Hint: ${hint}`)),
            make('p.dim', 'This page runs no code. Work it out first, or open the lesson in Stridescope to have it checked.'),
            this.hints < task.hints.length && button('button.link', 'Hint', change({hints: this.hints + 1})),
            task.solution.length > 0 && button('button.link', 'Show me', change({isSolved: true}))];
  }

  update() {
    const {steps, task} = this.lesson, step = steps[this.page];
    const onward = this.isOpen(this.page) ? 'Reveal' : 'Next';
    const navigation = make('nav', make('small', `${this.page + 1} of ${steps.length + 1}`),
                            this.page > 0 && button('button', 'Back', () => this.turn(-1), 'Page Up'),
                            step && button('button.on', onward, () => this.turn(1), 'Page Down'));
    this.show(this.page + (!step && this.isSolved ? 1 : 0), {
      lesson: panel('lesson', step ? 'Lesson' : 'Your task', step ? this.stepParts(step) : this.taskParts(task), navigation),
      isVeiled: this.isOpen(this.page),
      hidesFindings: steps.some((_, page) => page >= this.page && this.isOpen(page)),
    });
  }
}
