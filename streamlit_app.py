from onepix_core.ui.frame import show_page
from onepix_core.ui.home.page import show_home_page

show_page("onepix", "", show_home_page)
