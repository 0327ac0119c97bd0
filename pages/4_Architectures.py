from onepix_core.ui.page import set_up_page
from onepix_core.ui.studies.architectures_page import show_architectures_page

set_up_page("Architectures · onepix", "Are some networks harder to fool than others?")
show_architectures_page()
