"""The frame of the window: menus, toolbar, modes and side panels."""
