const slider = document.querySelector(".replay input");
slider.addEventListener("input", () => {
  for (const part of document.querySelectorAll("[data-frame]")) {
    part.classList.toggle("off", part.dataset.frame !== slider.value);
  }
});
