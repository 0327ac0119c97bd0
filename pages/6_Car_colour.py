from onepix_core.ui.car_colour.page import show_car_colour_page
from onepix_core.ui.frame import show_page

show_page("Car colour", "Can a few pixels change a traffic camera’s answer?", show_car_colour_page)
