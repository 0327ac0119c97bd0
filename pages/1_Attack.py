from onepix_core.ui.attack_page import show_attack_page
from onepix_core.ui.page import set_up_page
from onepix_core.ui.sharing import follow_link

follow_link()
set_up_page("Attack · onepix", "Can a few pixels change the model’s answer? Pick an image and watch the search.")
show_attack_page()
