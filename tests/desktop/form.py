"""A GTK form that prints, as JSON lines, what it receives. Lines on stdin make it change itself.

    form.py TITLE COLOUR [CLASS]
"""

import json
import os
import sys

import gi

gi.require_version("Gdk", "3.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Gdk, GLib, Gtk

title, colour, *program = sys.argv[1:]
Gdk.set_program_class(program[0] if program else "Form")
window = Gtk.Window(title=title)
grid = Gtk.Grid(row_spacing=4, column_spacing=8, margin=8)
window.add(grid)
widgets = {}


def say(event, **details):
    print(json.dumps({"event": event, **details}), flush=True)


def add(name, widget, column, row, labelled=False):
    if labelled:
        grid.attach(Gtk.Label(label=name, mnemonic_widget=widget), column - 1, row, 1, 1)
    grid.attach(widget, column, row, 1, 1)
    widgets[name] = widget
    return widget


def button(name, row, action):
    add(name, Gtk.Button(label=name), 2, row).connect("clicked", lambda _: action())


def submit():
    values = {name: widgets[name].get_text() for name in ("Name", "City", "Secret")}
    notes = widgets["Notes"].get_buffer().props.text
    say("submit", **values, Notes=notes, Age=age.get_value(), Agree=agree.get_active())
    status.set_text("Saved")


def ask():
    dialog = Gtk.Dialog(title="Question", transient_for=window, modal=True)
    dialog.add_button("Yes", Gtk.ResponseType.YES)
    say("answer", yes=dialog.run() == Gtk.ResponseType.YES)
    dialog.destroy()


def on_pad(_, event):
    kind = event.type.value_nick
    if kind == "scroll":
        say(kind, direction=event.scroll.direction.value_nick)
    elif kind == "motion-notify":
        say(kind, x=int(event.motion.x), y=int(event.motion.y))
    elif "button" in kind:
        say(kind, x=int(event.button.x), y=int(event.button.y), button=event.button.button)


def on_key(_, event):
    say(event.type.value_nick, key=Gdk.keyval_name(event.keyval))


def obey(*_):
    line = sys.stdin.readline()
    if not line:
        Gtk.main_quit()
        return False
    method, name, *arguments = json.loads(line)
    getattr(widgets.get(name, window), method)(*arguments)
    say("obeyed")
    return True


add("Name", Gtk.Entry(), 1, 0, labelled=True)
add("City", Gtk.Entry(), 1, 1, labelled=True)
add("Secret", Gtk.Entry(visibility=False), 1, 2, labelled=True)
add("Code", Gtk.Entry(max_length=3), 1, 3, labelled=True)
age = add("Age", Gtk.SpinButton.new_with_range(0, 120, 1), 1, 4, labelled=True)
add("Notes", Gtk.TextView(height_request=50), 1, 7, labelled=True)
size = add("Size", Gtk.ComboBoxText(), 1, 5, labelled=True)
for choice in ("Small", "Large"):
    size.append_text(choice)
size.connect("changed", lambda _: say("size", text=size.get_active_text()))
agree = add("Agree", Gtk.CheckButton(label="Agree"), 2, 4)
status = add("Status", Gtk.Label(label="Unsaved"), 2, 5)
button("Submit", 0, submit)
button("Ask", 1, ask)
button("Dismiss", 2, lambda: widgets["Dismiss"].destroy())
button("Quit", 3, window.destroy)

pad = add("Pad", Gtk.EventBox(width_request=200, height_request=100), 1, 6)
pad.get_accessible().set_name("Pad")
paint = Gtk.CssProvider()
paint.load_from_data(f"* {{ background: {colour} }}".encode())
pad.get_style_context().add_provider(paint, Gtk.STYLE_PROVIDER_PRIORITY_USER)
pad.add_events(Gdk.EventMask.POINTER_MOTION_MASK | Gdk.EventMask.SCROLL_MASK)
pad.connect("event", on_pad)

for number in range(int(os.environ.get("EXTRA_BUTTONS", 0))):
    grid.attach(Gtk.Button(label=str(number)), 3 + number // 12, number % 12, 1, 1)

window.connect("key-press-event", on_key)
window.connect("key-release-event", on_key)
window.connect("destroy", Gtk.main_quit)
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP, obey)
window.show_all()
Gtk.main()
