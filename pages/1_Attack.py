from onepix_core.ui.attack.page import show_attack_page
from onepix_core.ui.attack.sharing import follow_link
from onepix_core.ui.frame import set_up_page

follow_link()
set_up_page("Attack · onepix", "Can a few pixels change the model’s answer? Pick an image and watch the search.")
show_attack_page()
