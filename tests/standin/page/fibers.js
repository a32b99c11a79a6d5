// As much of React's tree as lies between the composer's form and its controller.

const KEY = `__reactFiber$${Math.random().toString(36).slice(2)}`;

const fiber = (above, fields) => ({
  return: above,
  memoizedProps: {},
  memoizedState: null,
  stateNode: null,
  ...fields,
});

/** A nearer fiber has the controller of another editor, which must be left alone. */
export function attachFibers(form, controller) {
  const another = {
    view: { dom: document.createElement('div') },
    plainTextMode: false,
    getText: () => '',
    setPlainTextMode: () => console.error("Another editor's mode was changed."),
  };
  const last = { memoizedState: { composerRef: { current: controller } }, next: null };
  const owner = fiber(fiber(null), { memoizedState: { memoizedState: false, next: last } });
  form[KEY] = fiber(fiber(owner, { memoizedProps: { another } }), { stateNode: form });
}
