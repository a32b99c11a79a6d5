/**
 * What an element is about, such as one view of one chat: the nearest `data-scope` around it.
 * Nothing that is kept in one scope shows in another.
 * @param {Element} element
 */
export const scopeOf = (element) =>
  element.closest('[data-scope]')?.getAttribute('data-scope') ?? '';
