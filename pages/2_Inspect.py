from onepix_core.ui.frame import set_up_page
from onepix_core.ui.inspect.page import show_inspect_page

set_up_page("Inspect · onepix", "Why does one pixel work? Try it yourself, map the weak spots, and follow it inside.")
show_inspect_page()
