from onepix_core.ui.frame import set_up_page
from onepix_core.ui.home.page import show_home_page

set_up_page("onepix")
show_home_page()
