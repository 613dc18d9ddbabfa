// A tap on a picture shows it at its full size, in a box that scrolls. Another tap, or Escape, closes the box.
addEventListener("DOMContentLoaded", () => {
  const box = document.body.appendChild(document.createElement("dialog"));
  box.className = "enlarged";
  box.onclick = () => box.close();
  for (const picture of document.querySelectorAll("article img")) {
    picture.tabIndex = 0;
    picture.onclick = () => {
      box.replaceChildren(Object.assign(new Image(), { src: picture.src, alt: picture.alt }));
      box.showModal();
    };
    picture.onkeydown = (event) => event.key === "Enter" && picture.click();
  }
});
