document.querySelector("#zoom").addEventListener("input", ({ target }) => {
  document.querySelector(".entities").style.setProperty("--zoom", target.value / 100);
});
