from onepix_core.ui.architectures.page import show_architectures_page
from onepix_core.ui.frame import set_up_page

set_up_page("Architectures · onepix", "Are some networks harder to fool than others?")
show_architectures_page()
