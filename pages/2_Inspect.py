from onepix_core.ui.frame import show_page
from onepix_core.ui.inspect.page import show_inspect_page

show_page(
    "Inspect", "Why does one pixel work? Try it yourself, map the weak spots, and follow it inside.", show_inspect_page
)
