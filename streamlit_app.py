from onepix_core.ui.home_page import show_home_page
from onepix_core.ui.page import set_up_page

set_up_page("onepix")
show_home_page()
