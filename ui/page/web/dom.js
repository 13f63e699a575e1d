// Makes elements. Text only ever goes in as text.
/* exported make, button, panel, prose, diff, unpack, look */
/* global DecompressionStream */
'use strict';

// The theme that is in use, and what is to be drawn again when it changes.
const look = {theme: null, redraw: () => {}};

// make('p.dim', 'some ', make('code', 'text')). Children that are empty or false are left out.
function make(selector, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.flat().filter(Boolean));
  return element;
}

function button(selector, label, action, title = '') {
  return Object.assign(make(selector, label), {onclick: action, title});
}

function panel(name, title, ...children) {
  return make(`section.${name}`, title && make('h2', title), ...children);
}

// A line is a paragraph, or code if it starts with two spaces; so is what stands between backticks.
function prose(text) {
  const inline = (line) => line.split('`').map((piece, n) => (n % 2 ? make('code', piece) : piece));
  return text.split('\n').map((line) => (line.startsWith('  ') ? make('pre', line.trim()) : make('p', inline(line))));
}

function diff(text) {
  return make('div.diff', text.split('\n').map((line) => make(line.startsWith('+') ? 'ins' : 'del', line)));
}

function unpack(element) {
  const text = atob(element.textContent);
  const bytes = new Uint8Array(text.length).map((_, n) => text.charCodeAt(n));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate'))).json();
}
