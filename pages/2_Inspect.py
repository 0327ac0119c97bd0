from onepix_core.ui.inspect.page import show_inspect_page
from onepix_core.ui.page import set_up_page

set_up_page("Inspect · onepix", "Why does one pixel work? Try it yourself, map the weak spots, and follow it inside.")
show_inspect_page()
